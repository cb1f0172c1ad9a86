// What a command has said about its progress and its result.

export class Cards {
  open() {
    const state = {}
    return {
      progress: (progress) => void Object.assign(state, { progress }),
      finish: (result) => void Object.assign(state, { result }),
      wrote: () => {},
      close: async () => {},
    }
  }
}
