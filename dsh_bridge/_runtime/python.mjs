// Finding the interpreter that runs the sidecar. This finds any Python; bootstrap.py does the rest.

import { addAbortListener } from 'node:events'
import { createInterface } from 'node:readline'
import { buildEnvironment, dshHome, shortPath, startTree } from './environment.mjs'
import { Failure } from './errors.mjs'
import { behindShim, BOOTSTRAP, interpreters, WITH_WHEELS, withUsualFolders } from './interpreters.mjs'

/**
 * Gives `{python}`, and for a private environment the `marker` that says it is ready.
 * `onBuild` is called if one has to be built first; `signal` stops the build.
 */
export async function findPython(bundle, onBuild, signal) {
  const options = { cwd: dshHome(), env: withUsualFolders(buildEnvironment()), windowsHide: true }
  const named = process.env.DSH_BRIDGE_PYTHON || bundle.python
  if (named) return { python: await behindShim(named, { ...options, signal }) }

  const wheelless = []
  let failure = new Failure('no-python')
  for await (const command of interpreters({ ...options, signal }, onBuild)) {
    signal.throwIfAborted()
    const args = ['-I', BOOTSTRAP, bundle.root, dshHome(), ...wheelless]
    const outcome = await bootstrap([...command, ...args], options, onBuild, signal).catch(() => ({}))
    if (outcome.python) return outcome
    if (!outcome.failure) continue // missing, too old, or of a kind that has been tried
    const values = { ...outcome, path: shortPath(outcome.path ?? ''), request: WITH_WHEELS }
    failure = new Failure(outcome.failure, values)
    if (outcome.failure === 'no-wheel') wheelless.push(outcome.kind)
    else if (outcome.failure !== 'no-installer') break
  }
  throw failure
}

async function bootstrap([program, ...args], options, onBuild, signal) {
  const child = await startTree(program, args, { ...options, stdio: ['pipe', 'pipe', 'ignore'] })
  addAbortListener(signal, () => child.stdin.destroy())
  let outcome = {}
  for await (const line of createInterface({ input: child.stdout })) {
    if (!line.startsWith('{"bootstrap"')) continue
    const news = JSON.parse(line).bootstrap
    if (!news.building) return news
    outcome = { failure: 'build-interrupted' }
    onBuild()
  }
  return outcome
}
