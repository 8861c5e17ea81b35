// A message in terms that no provider owns. Dialects produce these; the rule reads nothing else.

/** "user" is everything on the client's side of the conversation, tool results included. */
export type Author = "model" | "user" | "system";

export interface Call {
  kind: "call";
  id: string;
  name: string;
  /** Parsed arguments, or free text. */
  input: unknown;
}

export interface Result {
  kind: "result";
  /** The id of the call that it answers. */
  id: string;
  text: string;
  error?: boolean;
  /** More results for the same call will follow. */
  running?: boolean;
}

export interface Attachment {
  kind: "attachment";
  /** What it is and how large, for the marker that replaces it. */
  label: string;
  tokens: number;
  /** Characters of base64 that `tokens` stands in for. */
  encodedChars: number;
}

export interface Prose {
  /** "injected" is text that the client put in the user's mouth. */
  kind: "human" | "injected" | "text" | "thinking";
  text: string;
}

export type Part = Call | Result | Attachment | Prose;

export interface Message {
  /** Undefined for an unknown kind of item, which stays with the one before it. */
  author: Author | undefined;
  parts: Part[];
  /** Kinds of lasting state that it sets. The newest message of each kind outlives every cliff. */
  lasting?: string[];
  /** It is legal anywhere, so it can be pinned without the rest of its turn. */
  standalone?: boolean;
}
