export const MISSING_EXPORTS = {};
