/** Errors that are meant for the caller. They show their message and no stack. */

/** The work could not be done. Name the cause and the remedy. */
export class Failed extends Error {}

/** The arguments are at fault. Name the one, and show a valid value. */
export class InvalidInput extends Failed {}

/** The thing asked for does not exist. */
export class NotFound extends Failed {}

/** A question has no answer yet. It ends the round, so a `catch` should throw it again. */
export class Unanswered extends Error {}
