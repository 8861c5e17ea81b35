// As much of a Gemini client as the benchmark's histories need.

export const GEMINI_PATH = "/__cliff__/to/gemini/v1beta/models/test-model:streamGenerateContent";

export class GeminiConversation {
  messages = [];
  turns = 0;

  constructor(api, { task, system, tools }) {
    Object.assign(this, { api, system, tools });
    this.say(task);
  }

  say(text) {
    this.messages.push({ role: "user", parts: [{ text }] });
  }

  step({ thinking, text, calls: [{ input, result }] }) {
    const call = { id: `call-${++this.turns}`, name: "run_shell_command" };
    const thoughtSignature = "skip_thought_signature_validator";
    const said = [{ text: thinking, thought: true }, { text }];
    this.messages.push(
      {
        role: "model",
        parts: [...said, { functionCall: { ...call, args: input }, thoughtSignature }],
      },
      { role: "user", parts: [{ functionResponse: { ...call, response: { output: result } } }] },
    );
  }

  body() {
    return {
      contents: this.messages,
      systemInstruction: { parts: [{ text: this.system }] },
      tools: [{ functionDeclarations: this.tools }],
    };
  }
}
