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

interface Secret extends Destination {
  scheme?: "bearer" | "basic" | "header" | "query";
  /** The name of the header or query key. */
  key?: string;
  /** The page where a user gets the secret. */
  url?: string;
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
export function http(reason: string, details: Destination = {}): Access {
  return { kind: "http", reason, details };
}

/** Questions for a language model, with `ask.model`. */
export function model(reason: string, details: Optional = {}): Access {
  return { kind: "model", reason, details };
}

/** A secret that Cubby adds to requests. The plugin never sees it. */
export function secret(name: string, reason: string, details: Secret = {}): Access {
  return { kind: "secret", reason, details: { name, ...details } };
}
