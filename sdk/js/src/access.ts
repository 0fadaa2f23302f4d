/**
 * What a plugin asks the user for. It gets what it asked for and was also granted.
 * Each `reason` is shown to the person who decides.
 */

export interface Access {
  kind: string;
  reason: string;
  details: object;
}

interface Optional {
  /** The plugin is useful without it. */
  optional?: boolean;
}

interface Place extends Optional {
  /** Only this path, and what is below it. Without it, the user picks. */
  path?: string;
}

interface Destination extends Optional {
  /** Only this host: `api.example.com`, `*.example.com` or `http://localhost:9200`. */
  host?: string;
  /** Only the host of the URL in this setting. */
  setting?: string;
}

interface Requests extends Destination {
  /** The only methods that the plugin may use, whatever the user grants. */
  methods?: readonly string[];
  /** Only the requests that a grant lists with `--allow`. A grant of the whole host does not count. */
  byPath?: boolean;
}

/**
 * What `cubby login` offers the user, who sees it all and can change any of it.
 * An address that is only a path is on the secret's host.
 */
export interface OAuth {
  /** For the authorization code flow. */
  authorizationUrl?: string;
  /** For the device flow. */
  deviceAuthorizationUrl?: string;
  /** For every flow. With neither of the two above, the flow is client credentials. */
  tokenUrl?: string;
  /** Where tokens are refreshed, if not at `tokenUrl`. */
  refreshUrl?: string;
  /** An OpenID Connect discovery document, which gives the addresses in their place. */
  discoveryUrl?: string;
  /** A public client that the plugin's author registered. */
  clientId?: string;
  scopes?: readonly string[];
}

interface Secret extends Destination {
  scheme?: "bearer" | "basic" | "header" | "query";
  /** The name of the header or query key. */
  key?: string;
  /** The page where a user gets the secret. */
  url?: string;
  /** The user gets the secret with `cubby login`, and it is sent as a Bearer token. */
  oauth?: OAuth;
}

/** Reading folders or files. */
export function read(reason: string, details: Place = {}): Access {
  return { kind: "read", reason, details };
}

/** Reading and writing folders or files. */
export function write(reason: string, details: Place = {}): Access {
  return { kind: "write", reason, details };
}

/** HTTP requests. Without `host` or `setting`, the user picks the hosts. */
export function http(reason: string, details: Requests = {}): Access {
  return { kind: "http", reason, details: withSnakeCaseKeys(details) };
}

/** Questions for a language model, with `ask.model`. */
export function model(reason: string, details: Optional = {}): Access {
  return { kind: "model", reason, details };
}

/** A secret that Cubby adds to requests. The plugin never sees it. */
export function secret(name: string, reason: string, details: Secret = {}): Access {
  const login = details.oauth && { scheme: "bearer", oauth: withSnakeCaseKeys(details.oauth) };
  return { kind: "secret", reason, details: { name, ...details, ...login } };
}

function withSnakeCaseKeys(fields: object): object {
  const snakeCase = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [snakeCase(key), value]));
}
