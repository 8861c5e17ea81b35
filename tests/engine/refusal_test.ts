import assert from "node:assert/strict";
import { classify } from "../../src/core/engine/refusal.ts";
import { statedBytes, statedCount, statedWindow } from "../../src/core/engine/stated_limit.ts";

const refusal = (message, status = 400) => ({ status, error: { error: { message } } });

// Each with the window that it states for a request that allows 4,000 tokens of output.
// deno-fmt-ignore
const OVERFLOWS = [
  ["prompt is too long: 205001 tokens > 200000 maximum", 200_000],
  ["input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000, decrease input length", 168_000],
  ["This model's maximum context length is 128000 tokens. However, your messages resulted in 140000 tokens.", 128_000],
  ["This model's maximum context length is 16384 tokens. However, you requested 19591 tokens (9591 in the messages, 10000 in the completion).", 6384],
  ["This model's maximum context length is 65536 tokens. However, you requested 8000 output tokens and your prompt contains at least 57537 input tokens", 57_536],
  ["This endpoint's maximum context length is 32768 tokens. However, you requested about 42832 tokens (40832 of text input, 2000 in the output).", 30_768],
  ["'max_tokens' or 'max_completion_tokens' is too large: 4000. This model's maximum context length is 32768 tokens and your request has 30000 input tokens (4000 > 32768 - 30000).", 28_768],
  ["Input tokens exceed the configured limit of 272,000 tokens.", 272_000],
  ["The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).", 1_048_576],
  ["Your request exceeded model token limit: 262144 (requested: 263000)", 258_144],
  ["k3-256k supports only 256K context.", 256_000],
  ["This model's maximum prompt length is 131072 but the request contains 140000 tokens.", 131_072],
  ["Input length (40000) exceeds model's maximum context length (32768).", 32_768],
  ["Input length 131393 exceeds the maximum allowed input length of 131040 tokens.", 131_040],
  ["request (33000 tokens) exceeds the available context size (32768 tokens)", 32_768],
  ["prompt token count of 130000 exceeds the limit of 128000", 128_000],
  ["Range of input length should be [1, 129024]", 129_024],
  ["Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length", 32_768],
  ["The input (140000 tokens) is longer than the model's context length (131072 tokens).", 131_072],
  ["Prompt too long: 5152 tokens exceeds max_seq_len 2048", 2048],
  ["Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192. Given: 8000 `inputs` tokens and 4000 `max_new_tokens`", 4192],
  ["Please reduce the length of the messages or completion. Current length is 9000 while limit is 8192", 8192],
  ["Trying to keep the first 111490 tokens when context the overflows. However, the model is loaded with context length of only 32768 tokens", 32_768],
  ["Request body too large for gpt-4o model. Max size: 8000 tokens.", 8000],
  ["Unable to submit request because the input token count is 40000 but model only supports up to 32768", 32_768],
  ["Input prompt (35247 tokens) is too long and exceeds limit of 32768", 32_768],
  ["max_tokens (32000) + prompt tokens (120000) exceeds the model's limit of 131072", 99_072],
  ["Requested token count exceeds the model's maximum context length of 131072 tokens. You requested a total of 152000 tokens: 120000 tokens from the input messages and 32000 tokens for the completion.", 99_072],
  ["tokens in request more than max tokens allowed"],
  ["prompt too long; exceeded max context length by 1200 tokens"],
  ["Your input exceeds the context window of this model."],
  ["Input is too long for requested model."],
  ["total message size 2200000 exceeds limit 2097152"],
  ["invalid params, context window exceeds limit (2013)"],
  ["The number of tokens to keep from the initial prompt is greater than the context length"],
  ["too many tokens: size limit exceeded by 11326 tokens"],
  ["Total tokens of image and text exceed max message tokens."],
  ["Invalid 'input[8].output': string too long. Expected a string with maximum length 10485760"],
  ["Prompt exceeds max length"],
  ["Prompt 超长"],
  ["输入内容超过模型最大长度"],
  ["model_context_window_exceeded"],
];

const UNRELATED = [
  "max_tokens: 200000 > 64000, which is the maximum allowed number of output tokens",
  "max_tokens is too large: 100000. This model supports at most 16384 completion tokens",
  "max_tokens exceeds the context window of this model",
  "`max_tokens` must be less than or equal to `8192`, the maximum value is less than the `context_window`",
  "Requested output tokens exceed the maximum tokens for this model",
  "Request too large for model m on tokens per minute (TPM): Limit 6000, Requested 9100",
  "Too many tokens, please wait before trying again.",
  "Prompt tokens limit exceeded: 9000 > 4000. To increase, add more credits",
  "You exceeded your current quota",
  "Daily token limit reached",
  "Token limit exceeded for this API key",
  "max_new_tokens exceeds max_seq_len",
  "max_tokens 参数超过最大长度",
  "tool count exceeds limit of 128",
  "Invalid 'tools[3].function.description': string too long. Expected maximum length 1024",
  "Invalid 'input[2].call_id': string too long. Expected a string with maximum length 64",
  "messages.3.content.0.image.source.base64: image exceeds 5 MB maximum",
  "context deadline exceeded",
  "The long context beta is not yet available for this subscription.",
  "Request timed out: the request took too long",
  "messages.2.content.0: Invalid `signature` in `thinking` block.",
  "context_management: Extra inputs are not permitted",
];

Deno.test("overflow is known by its wording, with the window that it states", () => {
  const found = OVERFLOWS.map(([message]) =>
    [classify(refusal(message)), message, statedWindow(refusal(message), 4000)?.window].join()
  );
  assert.deepEqual(
    found,
    OVERFLOWS.map(([message, window]) => ["overflow", message, window].join()),
  );
});

Deno.test("a limit on attachments is known by its wording, with what it counts", () => {
  const LIMITS = [
    ["At most 8 image(s) may be provided in one request.", "images", 8],
    ["Too many images in request: 120 > 100", "images", 100],
    ["Exceeded maximum number of images (50) allowed in the request.", "images", 50],
    ["image dimensions exceed max allowed size for many-image requests: 2000 pixels", "images", 20],
    ["This model supports up to 5 images", "images", 5],
    ["Too many images provided", "images", undefined],
    ["A maximum of 100 PDF pages may be provided.", "pages", 100],
    [
      "The document contains 1200 pages which exceeds the supported page limit of 1000.",
      "pages",
      1000,
    ],
    ["Too much media: 40 document pages + 70 images > 100", "images and pages", 100],
    ["You can't include more than 5 documents in a request.", "documents", 5],
  ];
  for (const [message, measure, most] of LIMITS) {
    assert.deepEqual(
      [message, classify(refusal(message)), statedCount(refusal(message))],
      [message, "attachments", { measure, most }],
    );
  }
});

Deno.test("a limit on bytes is an overflow, however it is worded", () => {
  const LIMITS = [
    ["Request payload size exceeds the limit: 20971520 bytes.", 20971520],
    ["Request body exceeds the maximum allowed size of 10 MB", 10e6],
    ["http: request body too large", undefined],
    ["Failed to buffer the request body: length limit exceeded", undefined],
    ["Max payload size is 4 MB", 4e6],
    ["grpc: received message larger than max", undefined],
  ];
  for (const [message, most] of LIMITS) {
    assert.deepEqual(
      [message, classify(refusal(message)), statedBytes(refusal(message))],
      [message, "overflow", { measure: "bytes", most }],
    );
  }
});

Deno.test("other limits are not taken for overflow", () => {
  assert.deepEqual(UNRELATED.filter((message) => classify(refusal(message)) !== "other"), []);
  assert.equal(classify(refusal("Limit 6000 tokens per minute", 413)), "other");
  assert.equal(classify(refusal("prompt is too long", 429)), "other");
});

Deno.test("the words are found wherever a provider puts them, but not in an echo of the request", () => {
  const words = "prompt is too long";
  const bodies = [
    words,
    { message: words },
    { error: words },
    { detail: words },
    [{ error: { message: words } }],
    { error: { message: "Bad request", code: "context_length_exceeded" } },
    { error: { message: "Provider error", metadata: { raw: JSON.stringify({ message: words }) } } },
  ];
  for (const error of bodies) assert.equal(classify({ status: 401, error }), "overflow");
  assert.equal(classify({ status: 413, error: "<html>413</html>" }), "overflow");
  const echo = { detail: [{ msg: "field required", input: { message: words } }] };
  assert.equal(classify({ status: 422, error: echo }), "other");
});
