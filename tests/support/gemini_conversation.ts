// Builds a history in Gemini's form, with the same steps as `Conversation`.

const SIGNATURE = "skip_thought_signature_validator";

export class GeminiConversation {
  api = "gemini";

  /** `opening` has the texts of the user's first turn. */
  constructor(opening, { hasIds = true } = {}) {
    this.hasIds = hasIds;
    this.messages = [{ role: "user", parts: opening.map((text) => ({ text })) }];
  }

  /** The model calls tools, and they answer. Each call is { name, input, result, error }. */
  step({ calls }) {
    const idOf = (index) => this.hasIds ? `call_${this.messages.length}_${index}` : undefined;
    const asked = calls.map(({ name, input }, index) => ({
      functionCall: { id: idOf(index), name, args: input },
      thoughtSignature: index === 0 ? SIGNATURE : undefined,
    }));
    const answered = calls.map(({ name, result, error }, index) => ({
      functionResponse: {
        id: idOf(index),
        name,
        response: { [error ? "error" : "output"]: result },
      },
    }));
    this.messages.push({ role: "model", parts: asked }, { role: "user", parts: answered });
    return this;
  }

  body() {
    return { contents: this.messages };
  }
}
