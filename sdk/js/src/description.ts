/** What the build reads from the plugin's types and doc comments. */

export interface Schema {
  [keyword: string]: unknown;
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
}

export interface Described {
  /** The function's own name, which is not always its key. */
  name: string;
  description: string;
  /** Its doc comment's tags, such as `readOnly`, with their text. */
  tags: Record<string, string | undefined>;
  /** A function from `withSchema` has none until it runs. */
  input?: Schema;
  output?: Schema;
}

export interface Description {
  name: string;
  version: string;
  description: string;
  tools: Record<string, Described>;
  prompts: Record<string, Described>;
  resources: Record<string, Described>;
  settings?: Schema;
  usesHttp: boolean;
}
