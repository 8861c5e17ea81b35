export const RECALL_SERVER = "cliff";
export const RECALL_TOOL = "recall";
/** The tool's name as a model sees it. */
export const RECALL_NAME = `mcp__${RECALL_SERVER}__${RECALL_TOOL}`;
