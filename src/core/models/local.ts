const LOCAL_NAME = /(?:^|\.)(?:localhost|local|docker\.internal)\.?$/;
const LOCAL_IPV4 = /^(?:(?:127|10|0)\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+$/;
const LOCAL_IPV6 = /^\[(?:::1\]|f[cd][\da-f]{2}:)/;

/** Whether an upstream is on this machine or on a private network. */
export function isLocal(upstream: string): boolean {
  const hostname = URL.parse(upstream)?.hostname ?? "";
  return [LOCAL_NAME, LOCAL_IPV4, LOCAL_IPV6].some((form) => form.test(hostname));
}
