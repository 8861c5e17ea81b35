import assert from "node:assert/strict";
import { anthropic } from "../../src/core/dialects/anthropic.ts";
import { chat } from "../../src/core/dialects/chat.ts";
import { gemini } from "../../src/core/dialects/gemini.ts";
import { responses } from "../../src/core/dialects/responses.ts";

const MARKER = { cache_control: { type: "ephemeral" } };
const base64 = (bytes) => "AAAA".repeat(bytes / 3);
const source = (bytes) => ({ type: "base64", data: base64(bytes) });
const url = (bytes) => `data:x/y;base64,${base64(bytes)}`;
const inline = (mimeType, bytes) => ({ inlineData: { mimeType, data: base64(bytes) } });

const CASES = [
  {
    dialect: anthropic,
    field: "content",
    text: (text) => ({ type: "text", text }),
    media: [
      { type: "image", source: source(3) },
      { type: "document", source: source(6) },
      { type: "document", source: { type: "text", data: "plain" } },
    ],
    labels: ["image of 3 bytes", "document of 6 bytes", "document of 59 characters"],
    result: (image) => ({
      role: "user",
      content: [{ type: "tool_result", tool_use_id: "a", content: [image] }],
    }),
  },
  {
    dialect: chat,
    field: "content",
    text: (text) => ({ type: "text", text }),
    media: [
      { type: "image_url", image_url: { url: url(3) } },
      { type: "file", file: { file_data: url(6) } },
      { type: "input_audio", input_audio: { data: base64(9) } },
    ],
    labels: ["image of 3 bytes", "document of 6 bytes", "audio of 9 bytes"],
    result: (image) => ({ role: "tool", tool_call_id: "a", content: [image] }),
  },
  {
    dialect: responses,
    field: "content",
    text: (text) => ({ type: "input_text", text }),
    media: [
      { type: "input_image", image_url: url(3) },
      { type: "input_file", file_data: url(6) },
      { type: "input_audio", input_audio: { data: base64(9) } },
    ],
    labels: ["image of 3 bytes", "document of 6 bytes", "audio of 9 bytes"],
    result: (image) => ({ type: "function_call_output", call_id: "a", output: [image] }),
  },
  {
    dialect: gemini,
    field: "parts",
    text: (text) => ({ text }),
    media: [inline("image/png", 3), inline("application/pdf", 6), { fileData: { fileUri: "a" } }],
    labels: ["image of 3 bytes", "document of 6 bytes", "document"],
    result: (image) => ({
      role: "user",
      parts: [{ functionResponse: { name: "a", response: {}, parts: [image] } }],
    }),
  },
];

const attachmentsIn = (dialect, element) =>
  dialect.read(element).parts.filter(({ kind }) => kind === "attachment");

for (const { dialect, field, text, media, labels, result } of CASES) {
  Deno.test(`${dialect.name}: a message's own media are its blocks, in the order of its parts`, () => {
    const [first, ...others] = media;
    const message = { role: "user", [field]: [first, text("look"), { type: "new" }, ...others] };
    const attachments = attachmentsIn(dialect, message);
    assert.deepEqual(attachments.filter((it) => it.isMedia).map((it) => it.label), labels);
    assert.equal(attachments.length, media.length + 1, "the unknown block is not media");
    assert.ok(attachments.every((it) => !it.inResult));
    assert.deepEqual(dialect.attachmentBlocks(message), media);
  });

  Deno.test(`${dialect.name}: an image in a tool's result is not the message's own`, () => {
    const message = result(media[0]);
    const flags = attachmentsIn(dialect, message).map((it) => [it.inResult, it.isMedia]);
    assert.deepEqual(flags, [[true, undefined]]);
    assert.deepEqual(dialect.attachmentBlocks(message), []);
  });

  Deno.test(`${dialect.name}: attachments go after existing content and before the text`, () => {
    const alone = dialect.userMessage("summary", { attachments: media });
    assert.deepEqual([alone.role, alone[field]], ["user", [...media, text("summary")]]);
    const existing = { role: "user", [field]: field === "parts" ? [text("task")] : "task" };
    const joined = dialect.userMessage("summary", { existing, attachments: media });
    assert.deepEqual(joined[field], [text("task"), ...media, text("summary")]);
  });
}

Deno.test("a carried block brings no cache marker, and the summary's goes on its text", () => {
  const page = { type: "text", text: "page" };
  const document = (marker) => ({
    type: "document",
    source: { type: "content", content: [{ ...page, ...marker }] },
    ...marker,
  });
  const attachments = anthropic.attachmentBlocks({ role: "user", content: [document(MARKER)] });
  assert.deepEqual(anthropic.userMessage("summary", { marker: MARKER, attachments }).content, [
    document({}),
    { type: "text", text: "summary", ...MARKER },
  ]);
});

Deno.test("generated images count as results", () => {
  const made = [
    ...attachmentsIn(responses, { type: "image_generation_call", id: "a", result: base64(3) }),
    ...attachmentsIn(gemini, { role: "model", parts: [inline("image/png", 3)] }),
    ...attachmentsIn(chat, { role: "assistant", content: [CASES[1].media[0]] }),
  ];
  assert.deepEqual(made.map((it) => it.inResult), [true, true, true]);
});

Deno.test("gemini: media just after a response is the tool's, and after words the user's", () => {
  const response = { functionResponse: { name: "read_file", response: {} } };
  const parts = [response, inline("image/png", 3), { text: "and this" }, inline("image/png", 6)];
  const attachments = attachmentsIn(gemini, { role: "user", parts });
  assert.deepEqual(attachments.map((it) => it.inResult), [true, undefined]);
});
