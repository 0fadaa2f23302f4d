/** The engine has no `Intl`, and its locale methods ignore their locale and options. Here they say so, once each. */

/** Each method, and the position of its `locales` parameter. */
const METHODS: [{ name: string; prototype: object }, string, number][] = [
  [Number, "toLocaleString", 0],
  [BigInt, "toLocaleString", 0],
  [Date, "toLocaleString", 0],
  [Date, "toLocaleDateString", 0],
  [Date, "toLocaleTimeString", 0],
  [String, "toLocaleLowerCase", 0],
  [String, "toLocaleUpperCase", 0],
  [String, "localeCompare", 1],
];

for (const [owner, name, position] of METHODS) {
  const method: (...values: unknown[]) => unknown = Reflect.get(owner.prototype, name);
  let hasWarned = false;
  Reflect.set(owner.prototype, name, function (this: unknown, ...values: unknown[]): unknown {
    if (!hasWarned && values.slice(position).some((value) => value !== undefined)) {
      hasWarned = true;
      console.warn(`${owner.name}.prototype.${name} ignores its locale and options, since a plugin has no Intl.`);
    }
    return method.apply(this, values);
  });
}

export {};
