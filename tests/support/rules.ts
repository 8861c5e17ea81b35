// What providers require of a history; docs/provider-rules.md has each rule's source. This file
// shares no code with the dialects, so that a misunderstanding in one is not repeated in the other.

import { createHash } from "node:crypto";

export const LIST_FIELD = { anthropic: "messages", chat: "messages", responses: "input" };

export const blocks = (content) =>
  typeof content === "string" ? [{ type: "text", text: content }] : content ?? [];

export const isThinking = (block) => ["thinking", "redacted_thinking"].includes(block.type);

/** What the model sees of a value: no cache markers, no key order, a string as one text block. */
export function meaning(value) {
  return JSON.stringify(value, (key, inner) => {
    if (key === "cache_control") return undefined;
    if (["content", "system"].includes(key) && typeof inner === "string") return blocks(inner);
    if (!inner || typeof inner !== "object" || Array.isArray(inner)) return inner;
    return Object.fromEntries(Object.entries(inner).sort(([a], [b]) => a < b ? -1 : 1));
  });
}

export const digest = (text) => createHash("sha256").update(text).digest("hex").slice(0, 24);

/** The first rule that a request breaks, or undefined. */
export function violation(api, body, options = {}) {
  const list = body[LIST_FIELD[api]];
  if (typeof list === "string" || body.previous_response_id || body.thread) return undefined;
  if (!Array.isArray(list) || list.length === 0) return "the history must not be empty";
  if (!isWellFormed(list)) return "lone surrogate";
  return { anthropic, chat, responses }[api](list, body, options);
}

function isWellFormed(value) {
  if (typeof value === "string") return value.isWellFormed();
  if (!value || typeof value !== "object") return true;
  return Object.keys(value).every((key) => key.isWellFormed() && isWellFormed(value[key]));
}

function anthropic(messages, body, { bindThinking }) {
  const first = messages.find((message) => !isEffortOnly(message));
  if (first?.role !== "user" && !isSignedCompaction(blocks(first?.content)[0])) {
    return "the first message must be the user's";
  }
  const called = new Set();
  let unanswered = [];
  for (const [at, { role, content, output_config }] of messages.entries()) {
    const parts = content === "" ? [] : blocks(content);
    if (parts.length === 0 && !output_config) return `messages.${at}: empty content`;
    if (parts.some((part) => part.type === "text" && !part.text)) {
      return `messages.${at}: empty text`;
    }
    const problem = role === "system" && systemProblem(messages, at, unanswered.length > 0);
    if (problem) return `messages.${at}: ${problem}`;
    if (role === "user") {
      const firstOther = parts.findIndex((part) => part.type !== "tool_result");
      const leading = (firstOther < 0 ? parts : parts.slice(0, firstOther)).map((p) =>
        p.tool_use_id
      );
      const missing = unanswered.find((id) => !leading.includes(id));
      if (missing) return `messages.${at}: tool_use ${missing} has no tool_result right after it`;
      unanswered = [];
    }
    for (const part of parts) {
      if (part.caller?.tool_id && !called.has(part.caller.tool_id)) {
        return `messages.${at}: caller ${part.caller.tool_id} not found`;
      }
      if (part.type.endsWith("tool_use")) called.add(part.id);
      if (part.type === "tool_use") unanswered.push(part.id);
      if (part.tool_use_id && !called.has(part.tool_use_id)) {
        return `messages.${at}: result ${part.tool_use_id} has no call`;
      }
    }
  }
  if (unanswered.length > 0) return `tool_use ${unanswered[0]} has no tool_result`;
  return compactionPlace(messages) ?? unresolvedTool(messages, body) ??
    cacheMarkers(messages, body) ??
    (bindThinking ? thinkingBinding(messages, body) : undefined);
}

const isEffortOnly = ({ role, content }) => role === "system" && !content?.length;
const isToolChange = ({ type }) => ["tool_addition", "tool_removal"].includes(type);
const isSignedCompaction = (block) => block?.type === "compaction" && Boolean(block.signature);

/** System messages in a row are judged together, by what stands before and after them all. */
function systemProblem(messages, at, isInsideAStep) {
  const { content, clear_at, output_config } = messages[at];
  const parts = blocks(content);
  const isPlainText = !output_config &&
    parts.every((it) => it.type === "text" && !it.cache_control);
  if (clear_at === "next_user_message" && !isPlainText) return "a turn-scoped message is text only";
  if (isEffortOnly(messages[at])) return undefined;
  const before = messages.slice(0, at).findLast(({ role }) => role !== "system");
  const after = messages.slice(at).find(({ role }) => role !== "system");
  const isPaused = before?.role === "assistant" &&
    blocks(before.content).at(-1).type.endsWith("_tool_result");
  if (isInsideAStep || !(before?.role === "user" || isPaused) || after?.role === "user") {
    return "a system message goes between a user and an assistant message";
  }
  if (isPaused && parts.some(isToolChange)) return "a tool change cannot follow a paused turn";
}

function compactionPlace(messages) {
  const all = messages.flatMap(({ content }) => blocks(content));
  if (!all.some(isSignedCompaction)) return undefined;
  if (all.filter(({ type, content }) => type === "compaction" && content).length > 1) {
    return "compaction_block_ambiguous";
  }
  if (!isSignedCompaction(all[0])) return "compaction_block_misplaced";
}

/** A tool change or a listing names only what `tools` or an earlier block has defined. */
function unresolvedTool(messages, { tools = [] }) {
  const nameOf = (it) => {
    const server = it.mcp_server_name ?? it.server_name;
    return server ? `server ${server}` : `tool ${it.name}`;
  };
  const defined = new Set(tools.map(nameOf));
  for (const [at, { content }] of messages.entries()) {
    for (const block of blocks(content).flatMap((it) => it.tool_changes ?? [it])) {
      const named = isToolChange(block) ? block.tool : block.type === "mcp_tool_listing" && block;
      if (!named) continue;
      if (named.definition) defined.add(nameOf(named.definition));
      else if (!defined.has(nameOf(named))) {
        return `messages.${at}: tool_reference_unresolved: ${nameOf(named)}`;
      }
    }
  }
}

function cacheMarkers(messages, { tools = [], system }) {
  const marked = [...tools, ...blocks(system), ...messages.flatMap((m) => blocks(m.content))]
    .filter((block) => block.cache_control);
  if (marked.length > 4) return "at most 4 blocks may have cache_control";
  if (marked.some(isThinking)) return "a thinking block cannot have cache_control";
  const lifetimes = marked.map((block) => block.cache_control.ttl ?? "5m").join();
  if (/5m.*1h/.test(lifetimes)) return "a 1h cache_control must not follow a 5m one";
}

/** The signature of thinking that follows `earlier`. Its second half names the thinking before it. */
export function sign({ system, tools }, earlier) {
  const visible = earlier
    .map((message) => ({
      ...message,
      content: blocks(message.content).filter((b) => !isThinking(b)),
    }))
    .filter(({ content }) => content.length > 0);
  const previous = earlier.flatMap((message) => blocks(message.content)).findLast(isThinking);
  return `${digest(meaning({ system, tools, visible }))}.${
    previous?.signature.split(".")[0] ?? ""
  }`;
}

function thinkingBinding(messages, body) {
  for (const [at, message] of messages.entries()) {
    const signature = blocks(message.content).find(isThinking)?.signature;
    if (!signature) continue;
    const [prefix, previous] = sign(body, messages.slice(0, at)).split(".");
    const invalid = `messages.${at}.content.0: Invalid \`signature\` in \`thinking\` block.`;
    if (!signature.startsWith(prefix)) {
      return `${invalid} The block is bound to a different conversation.`;
    }
    if (previous && !signature.endsWith(previous)) return invalid;
  }
}

function chat(messages, _body, { alternateRoles }) {
  let unanswered = [];
  for (const [at, message] of messages.entries()) {
    if (message.role === "tool") {
      if (!unanswered.includes(message.tool_call_id)) return `messages[${at}]: result with no call`;
      unanswered.splice(unanswered.indexOf(message.tool_call_id), 1);
      continue;
    }
    if (unanswered.length > 0) return `messages[${at}]: tool_call ${unanswered[0]} has no result`;
    unanswered = (message.tool_calls ?? []).map((call) => call.id);
    if (message.configuration_update && messages[at - 1]?.configuration_update) {
      return `messages[${at}]: configuration updates must not be adjacent`;
    }
    if (!alternateRoles) continue;
    if (message.role === "system" && at > 0) return "System message must be at the beginning.";
    if (message.role === "user" && messages[at - 1]?.role === "user") {
      return "conversation roles must alternate user/assistant/user/assistant/...";
    }
  }
  if (unanswered.length > 0) return `tool_call ${unanswered[0]} has no result`;
}

function responses(items) {
  const called = new Set();
  const unanswered = new Set();
  const isProduced = (item) =>
    item?.role === "assistant" ||
    /(_call|^reasoning|^program|^mcp_approval_request)$/.test(item?.type);
  for (const [at, item] of items.entries()) {
    if (item.type === "reasoning" && !isProduced(items[at + 1])) {
      return `input[${at}]: reasoning without its following item`;
    }
    // The stand-in gives an item the id of the reasoning that produced it, after a dash.
    const reasoning = item.id?.match(/-(rs_\w+)$/)?.[1];
    if (reasoning && !items.slice(0, at).some(({ id }) => id === reasoning)) {
      return `input[${at}]: ${item.id} without its reasoning item`;
    }
    if (item.type === "compaction_trigger" && at < items.length - 1) {
      return "the trigger must be last";
    }
    if (item.type === "configuration_update" && items[at - 1]?.type === item.type) {
      return `input[${at}]: configuration updates must not be adjacent`;
    }
    if (item.type === "mcp_approval_request") called.add(item.id);
    const referred = item.approval_request_id ?? item.caller?.caller_id;
    if (referred && !called.has(referred)) return `input[${at}]: no item found for ${referred}`;
    if (!item.call_id) continue;
    if (item.type.endsWith("_output")) {
      if (!called.has(item.call_id)) return `input[${at}]: no call found for ${item.call_id}`;
      unanswered.delete(item.call_id);
    } else {
      called.add(item.call_id);
      // These two go on while the model takes further steps.
      if (!item.async && item.type !== "program") unanswered.add(item.call_id);
    }
  }
  if (unanswered.size > 0) return `no output found for ${[...unanswered][0]}`;
}
