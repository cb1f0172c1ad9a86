// The life of the Python process: started on first use, shared by every row, never replayed.

import { once } from 'node:events'
import { rm, utimes } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { dshHome, killTree, shortPath, sidecarEnvironment, startTree } from './environment.mjs'
import { Failure } from './errors.mjs'
import { Peer } from './peer.mjs'
import { findPython } from './python.mjs'
import { methods } from './services.mjs'

// -E and -P keep out PYTHONPATH and the working directory, where any `anyio.py` would be run.
const ARGUMENTS = ['-E', '-P', '-X', 'utf8', '-m', 'dsh_bridge']
const HANDSHAKE_MS = 60_000
const GRACE_MS = 2000
const FIRST_BACKOFF_MS = 100
const MAX_BACKOFF_MS = 5000

export class Sidecar {
  #bundle
  #run // the current attempt: {stopper, build, ready, marker, child, peer}
  #crashes = 0

  constructor(bundle) {
    this.#bundle = bundle
  }

  /** The connection, started if need be. `onBuild` is called if Python has to be set up first. */
  connect(onBuild) {
    const run = (this.#run ??= this.#begin())
    if (!run.ready) run.build.promise.then(onBuild)
    return run.peer
  }

  /** A command has finished: the next crash is a first one, and the environment is in use. */
  markHealthy() {
    this.#crashes = 0
    const now = new Date()
    if (this.#run?.marker) utimes(this.#run.marker, now, now).catch(() => {})
  }

  async stop() {
    const { stopper, child } = this.#run ?? {}
    this.#run = undefined
    stopper?.abort()
    if (!child?.pid || child.exitCode !== null || child.signalCode) return
    const exited = once(child, 'exit')
    child.stdin.end()
    const timer = setTimeout(() => killTree(child), GRACE_MS)
    await exited
    clearTimeout(timer)
  }

  #begin() {
    const run = { stopper: new AbortController(), build: Promise.withResolvers() }
    run.peer = this.#start(run).catch((error) => {
      this.#forget(run)
      throw run.stopper.signal.aborted ? new Failure('cancelled') : error
    })
    return run
  }

  #forget(run) {
    if (this.#run !== run) return
    this.#run = undefined
    if (run.child?.pid) this.#crashes++
  }

  async #start(run) {
    const { signal } = run.stopper
    if (this.#crashes) await sleep(Math.min(FIRST_BACKOFF_MS * 2 ** this.#crashes, MAX_BACKOFF_MS))
    const { python, marker } = await findPython(this.#bundle, run.build.resolve, signal)
    run.marker = marker
    signal.throwIfAborted()
    try {
      return await this.#launch(run, python)
    } catch (error) {
      if (!marker || signal.aborted || !(error instanceof Failure)) throw error
      await rm(marker, { force: true }) // so that the next command builds another
      throw new Failure('environment-broken')
    }
  }

  async #launch(run, python) {
    const child = await startTree(python, ARGUMENTS, { env: sidecarEnvironment() }).catch(() => {
      throw new Failure('python-missing', { python: shortPath(python) })
    })
    run.child = child
    const peer = new Peer(child.stdin, methods)
    let missing = ''

    child.on('exit', async (code, signal) => {
      const status = signal ?? code
      if (!run.ready) await sleep(50) // its last words may still be in the pipe
      const key = run.ready ? 'crashed' : missing ? 'module-missing' : 'python-broken'
      peer.close(new Failure(key, { python: shortPath(python), status, missing }))
      this.#forget(run)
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
      if (!run.ready) missing ||= /No module named '?([\w.]+)/.exec(chunk)?.[1] ?? ''
      if (process.env.DSH_BRIDGE_DEBUG) process.stderr.write(chunk)
    })

    const timer = setTimeout(() => child.kill('SIGKILL'), HANDSHAKE_MS)
    try {
      run.stopper.signal.throwIfAborted()
      await peer.request('initialize', this.#greeting())
    } catch (error) {
      child.kill('SIGKILL')
      throw error
    } finally {
      clearTimeout(timer)
    }
    run.ready = true
    return peer
  }

  #greeting() {
    const { protocol, rows } = this.#bundle
    const plugins = rows.map(({ name, module, digest }) => [name, { module, digest }])
    return { protocol, home: dshHome(), plugins: Object.fromEntries(plugins) }
  }
}
