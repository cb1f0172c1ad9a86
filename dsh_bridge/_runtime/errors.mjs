// The two kinds of error in the shim: one goes to Python, the other to the user.

/** A callback failed. Python gets it as a `HostError` with this code. */
export class HostError extends Error {
  constructor(code, message = code) {
    super(message)
    this.code = code
  }
}

/** This dsh lacks a service. Python gets it as `ServiceUnavailable`. */
export class Unavailable extends Error {}

/** A command could not be run. `key` names a phrase that says why, and what to do. */
export class Failure extends Error {
  constructor(key, values = {}) {
    super(key)
    this.key = key
    this.values = values
  }
}
