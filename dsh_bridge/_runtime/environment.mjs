// What a child process inherits from dsh, and how it is ended.

import { homedir } from 'node:os'
import { join, resolve, sep } from 'node:path'

const SECRET = /KEY|PASSWORD|SECRET|TOKEN|^DSH_/i // the rule that dsh has for its own tools
const INSTALLER = /^(PIP|UV)_/i // a mirror's address can hold a password

export function dshHome() {
  const configured = process.env.DSH_HOME?.trim()
  if (!configured) return join(homedir(), '.dsh')
  return resolve(configured.replace(/^~(?=$|[\\/])/, homedir))
}

/** For a reply, which dsh logs: the path without the user's name. */
export function shortPath(path) {
  return path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path
}

export function sidecarEnvironment() {
  return inherit((name) => !SECRET.test(name) && !INSTALLER.test(name))
}

export function buildEnvironment() {
  // With PYTHONPATH, pip would take the packages there as installed already.
  const isPythonPath = (name) => /^PYTHON(PATH|HOME)$/i.test(name)
  return inherit((name) => INSTALLER.test(name) || !(SECRET.test(name) || isPythonPath(name)))
}

function inherit(wanted) {
  const kept = Object.entries(process.env).filter(([name]) => wanted(name))
  return Object.fromEntries(
    kept.map(([name, value]) => [name, /^no_proxy$/i.test(name) ? withoutBrackets(value) : value]),
  )
}

// dsh adds `[::1]` whenever a proxy is set, and httpx refuses to start with it.
function withoutBrackets(hosts) {
  return hosts.replaceAll('[::1]', '::1')
}

/** Kill one of our Python processes and, where there are process groups, all that it started. */
export function killTree(child) {
  child.kill('SIGKILL')
  if (process.platform === 'win32' || !child.pid) return
  try {
    process.kill(-child.pid, 'SIGKILL')
  } catch {
    // Its group is empty.
  }
}
