// The life of the Python process: started on first use, shared by every row, never replayed.

import { spawn } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { dshHome, scrubbedEnvironment } from './environment.mjs'
import { Failure } from './errors.mjs'
import { Peer } from './peer.mjs'
import { findPython } from './python.mjs'
import { methods } from './services.mjs'

const HANDSHAKE_MS = 60_000
const GRACE_MS = 2000
const FIRST_BACKOFF_MS = 100
const MAX_BACKOFF_MS = 5000

export class Sidecar {
  #bundle
  #starting
  #child
  #crashes = 0
  #watchers = new Set()
  #building = false

  constructor(bundle) {
    this.#bundle = bundle
  }

  /** The connection, started if need be. `onBuild` is called if Python has to be set up first. */
  async connect(onBuild) {
    this.#watchers.add(onBuild)
    if (this.#building) onBuild()
    this.#starting ??= this.#start().catch((error) => {
      this.#starting = undefined
      throw error
    })
    try {
      return await this.#starting
    } finally {
      this.#watchers.delete(onBuild)
    }
  }

  /** A command has finished, so the next crash is a first one. */
  markHealthy() {
    this.#crashes = 0
  }

  async stop() {
    const child = this.#child
    if (!child?.pid || child.exitCode !== null || child.signalCode) return
    const exited = new Promise((resolve) => child.once('exit', resolve))
    child.stdin.end()
    const timer = setTimeout(() => child.kill('SIGKILL'), GRACE_MS)
    await exited
    clearTimeout(timer)
  }

  async #start() {
    if (this.#crashes) await sleep(Math.min(FIRST_BACKOFF_MS * 2 ** this.#crashes, MAX_BACKOFF_MS))
    const python = await findPython(this.#bundle, () => {
      this.#building = true
      for (const watcher of this.#watchers) watcher()
    }).finally(() => {
      this.#building = false
    })
    return await this.#launch(python)
  }

  async #launch(python) {
    // -E and -P keep out PYTHONPATH and the working directory, where any `anyio.py` would be run.
    const child = spawn(python, ['-E', '-P', '-X', 'utf8', '-m', 'dsh_bridge'], {
      env: scrubbedEnvironment(),
      windowsHide: true,
    })
    const peer = new Peer(child.stdin, methods)
    let ready = false
    let missing = ''

    const ended = (failure) => {
      peer.close(failure)
      if (this.#child !== child) return
      this.#child = undefined
      this.#crashes++
      if (ready) this.#starting = undefined
    }
    this.#child = child
    child.on('error', () => ended(new Failure('python-missing', { python })))
    child.on('exit', async (code, signal) => {
      const status = signal ?? code
      if (ready) return ended(new Failure('crashed', { status }))
      await sleep(50) // its last words may still be in the pipe
      ended(new Failure(missing ? 'module-missing' : 'python-broken', { python, status, missing }))
    })
    child.stdin.on('error', () => {}) // a broken pipe is followed by 'exit'
    child.stdout.on('data', (chunk) => {
      try {
        peer.feed(chunk)
      } catch {
        child.kill('SIGKILL')
      }
    })
    // A plugin's prints can hold anything, so they reach no log unless its author asks.
    child.stderr.on('data', (chunk) => {
      if (!ready) missing ||= /No module named '?([\w.]+)/.exec(chunk)?.[1] ?? ''
      if (process.env.DSH_BRIDGE_DEBUG) process.stderr.write(chunk)
    })

    const timer = setTimeout(() => child.kill('SIGKILL'), HANDSHAKE_MS)
    try {
      await peer.request('initialize', this.#greeting())
    } catch (error) {
      child.kill('SIGKILL')
      throw error
    } finally {
      clearTimeout(timer)
    }
    ready = true
    return peer
  }

  #greeting() {
    const { protocol, rows } = this.#bundle
    const plugins = rows.map(({ name, module, digest }) => [name, { module, digest }])
    return { protocol, home: dshHome(), plugins: Object.fromEntries(plugins) }
  }
}
