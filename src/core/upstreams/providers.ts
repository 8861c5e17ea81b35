// Providers whose requests cannot be told from others' by their headers, so each has a path of its own.

import { PLATFORM_NAMES, type PlatformName, type Upstreams } from "../settings/table.ts";

export interface Platform {
  /** What people call it. */
  title: string;
  /** Where a path goes when no upstream is set. A provider without this has no one address. */
  usualUpstream?(path: string): string;
}

export const PLATFORMS: Record<PlatformName, Platform> = {
  foundry: { title: "Foundry" },
  vertex: { title: "Vertex", usualUpstream: vertexUpstream },
  bedrock: { title: "Bedrock" },
  mantle: { title: "Bedrock Mantle" },
  gemini: {
    title: "Gemini",
    usualUpstream: () => "https://generativelanguage.googleapis.com",
  },
  codeAssist: {
    title: "Code Assist",
    usualUpstream: () => "https://cloudcode-pa.googleapis.com",
  },
};

/** `code-assist` for `codeAssist`, as in its path and its flag. */
export function slugOf(name: keyof Upstreams): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** What follows a proxy's origin in the base URL for this platform. */
export function mountOf(name: PlatformName): string {
  return `/__cliff__/to/${slugOf(name)}`;
}

/** The platform that a path is below, if any. */
export function platformAt(pathname: string): PlatformName | undefined {
  return PLATFORM_NAMES.find((name) => `${pathname}/`.startsWith(`${mountOf(name)}/`));
}

/** The host follows the location in the path, which can only choose among Google's own. */
function vertexUpstream(path: string): string {
  const location = /\/locations\/([a-z0-9-]+)(?:\/|$)/.exec(path)?.[1] ?? "global";
  const host = location === "global"
    ? "aiplatform.googleapis.com"
    : ["us", "eu"].includes(location)
    ? `aiplatform.${location}.rep.googleapis.com`
    : `${location}-aiplatform.googleapis.com`;
  // Google's clients put the version in the path, and Anthropic's in the base URL.
  return `https://${host}${/^\/v\d/.test(path) ? "" : "/v1"}`;
}
