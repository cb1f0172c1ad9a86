// A value that is kept outside React, and that components can follow.

import { useSyncExternalStore } from 'react'

/** `start` runs when the first component follows. What it returns runs when the last has gone. */
export function createStore(value, start = () => {}) {
  const listeners = new Set()
  let stop

  function subscribe(listener) {
    if (listeners.add(listener).size === 1) stop = start()
    return () => {
      listeners.delete(listener)
      if (!listeners.size) stop?.()
    }
  }

  return {
    set(next) {
      value = next
      for (const listener of listeners) listener()
    },
    use: (select) => useSyncExternalStore(subscribe, () => select(value)),
  }
}
