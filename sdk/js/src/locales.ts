/** The engine has no `Intl`, and its locale methods ignore their locale and options. Here they say so. */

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

/** Without one of these, the result is laid out differently but says the same. */
const LAYOUT_OPTIONS = [
  "dateStyle",
  "formatMatcher",
  "hour12",
  "hourCycle",
  "localeMatcher",
  "minimumFractionDigits",
  "minimumIntegerDigits",
  "numberingSystem",
  "timeStyle",
  "useGrouping",
];

/** What the engine does anyway. */
const DEFAULTS: Record<string, unknown> = {
  calendar: "gregory",
  ignorePunctuation: false,
  notation: "standard",
  numeric: false,
  sensitivity: "variant",
  style: "decimal",
  timeZone: "UTC",
  usage: "sort",
};

function refuseOptions(method: string, options: unknown): void {
  const refused = Object.entries(options ?? {})
    .filter(([name, value]) => value !== undefined && value !== DEFAULTS[name] && !LAYOUT_OPTIONS.includes(name))
    .map(([name]) => `\`${name}\``);
  if (refused.length > 0) {
    throw new RangeError(`${method} cannot apply ${refused.join(", ")}, since a plugin has no Intl.`);
  }
}

for (const [owner, name, position] of METHODS) {
  const method: (...values: unknown[]) => unknown = Reflect.get(owner.prototype, name);
  let hasWarned = false;
  Reflect.set(owner.prototype, name, function (this: unknown, ...values: unknown[]): unknown {
    refuseOptions(`${owner.name}.prototype.${name}`, values[position + 1]);
    if (!hasWarned && values.slice(position).some((value) => value !== undefined)) {
      hasWarned = true;
      console.warn(`${owner.name}.prototype.${name} ignores its locale and options, since a plugin has no Intl.`);
    }
    return method.apply(this, values);
  });
}

export {};
