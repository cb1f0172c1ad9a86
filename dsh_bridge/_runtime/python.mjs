// Finding the interpreter that runs the sidecar.

import { Failure } from './errors.mjs'

/** `onBuild` is called if an environment has to be built first. */
export async function findPython(bundle, _onBuild) {
  const named = process.env.DSH_BRIDGE_PYTHON || bundle.python
  if (named) return named
  throw new Failure('python-missing', { python: 'python3' })
}
