// A secret that the agent read once need not go out again with every request for the rest of the day.

const CREDENTIAL_FILES = [
  /\.env(?:rc)?(?:[.-](?!(?:example|sample|template|dist)$)[\w.-]+)?/,
  /[\w.-]+\.env|\.dev\.vars/,
  /[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|\.my\.cnf|\.vault-token/,
  /id_(?:rsa|dsa|ecdsa|ed25519)(?:_\w+)?/,
  /[^/\\]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|tfvars|tfstate)/,
  /\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini))?/,
  /(?:service[-_]?account|client_secret)[\w.-]*\.json|application_default_credentials\.json/,
  /\.docker[/\\]config\.json|\.kube[/\\]config|kubeconfig|gh[/\\]hosts\.yml|\.codex[/\\]auth\.json/,
];
const CREDENTIAL_PATH = new RegExp(
  String.raw`(?:^|[/\\])(?:${CREDENTIAL_FILES.map(({ source }) => source).join("|")})$`,
  "i",
);
const PRIVATE_KEY = /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY/;
/** No name above is longer, with its folder. */
const NAME_CHARS = 300;

/** Whether a file's name says that it holds secrets. */
export function isCredentialFile(path: string): boolean {
  return CREDENTIAL_PATH.test(path.slice(-NAME_CHARS));
}

/** Whether a text has a private key in it, whatever its file is called. */
export function holdsPrivateKey(text: string): boolean {
  return PRIVATE_KEY.test(text);
}
