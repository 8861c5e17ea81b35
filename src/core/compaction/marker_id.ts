const ID_CHARS = 6;

/** What a marker calls the result of a call: the end of the call's id, where ids differ. */
export function markerId(callId: string): string {
  return callId.replace(/[^\w-]/g, "").slice(-ID_CHARS);
}
