// Finding the interpreter that runs the sidecar. This finds any Python; bootstrap.py does the rest.

import { execFile } from 'node:child_process'
import { addAbortListener } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { buildEnvironment, dshHome, shortPath, startTree } from './environment.mjs'
import { Failure } from './errors.mjs'

const BOOTSTRAP = fileURLToPath(new URL('./bootstrap.py', import.meta.url))
const INTERPRETERS = new URL('./interpreters.json', import.meta.url)

/**
 * Gives `{python}`, and for a private environment the `marker` that says it is ready.
 * `onBuild` is called if one has to be built first; `signal` stops the build.
 */
export async function findPython(bundle, onBuild, signal) {
  const named = process.env.DSH_BRIDGE_PYTHON || bundle.python
  if (named) return { python: named }

  // Not dsh's own directory, where Windows would look for the program first.
  const options = { cwd: dshHome(), env: buildEnvironment(), windowsHide: true }
  let failure = new Failure('no-python')
  for await (const command of candidates(options)) {
    signal.throwIfAborted()
    const outcome = await bootstrap(command, bundle, options, onBuild, signal).catch(() => ({}))
    if (outcome.python) return outcome
    if (!outcome.failure) continue // missing, or too old
    failure = new Failure(outcome.failure, { ...outcome, path: shortPath(outcome.path ?? '') })
    if (outcome.failure !== 'no-installer') break
  }
  throw failure
}

async function* candidates(options) {
  yield* JSON.parse(await readFile(INTERPRETERS, 'utf8'))
  const find = ['python', 'find', '--no-project', '>=3.11']
  const found = await promisify(execFile)('uv', find, options).catch(() => undefined)
  if (found) yield [found.stdout.trim()]
}

async function bootstrap([program, ...flags], bundle, options, onBuild, signal) {
  const args = [...flags, '-I', BOOTSTRAP, bundle.root, dshHome()]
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
