// pi before it was renamed. It has no MCP.

import pi, { rpcUntil } from "./pi.ts";

export default {
  ...pi,
  package: "@mariozechner/pi-coding-agent",
  program: "@mariozechner/pi-coding-agent/dist/cli.js",
  modes: { ...pi.modes, RPC: rpcUntil("agent_end") },
  steps: (box) => ({ ...pi.steps(box), mcp: undefined }),
};
