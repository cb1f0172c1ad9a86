// Where dsh keeps its files, what a child process inherits from it, and how one is ended.

import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { homedir } from 'node:os'
import { join, resolve, sep } from 'node:path'

const SECRET = /KEY|PASSWORD|SECRET|TOKEN|^DSH_/i // the rule that dsh has for its own tools
const INSTALLER = /^(PIP|UV)_/i // a mirror's address can hold a password

export function dshHome() {
  const configured = process.env.DSH_HOME?.trim()
  if (!configured) return join(homedir(), '.dsh')
  return resolve(configured.replace(/^~(?=$|[\\/])/, homedir))
}

/** One that is safe for any id. */
export function fileName(id) {
  return createHash('sha256').update(id).digest('hex').slice(0, 32)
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
  // dsh adds `[::1]` whenever a proxy is set, and httpx refuses to start with it.
  const mended = (name, value) => (/^no_proxy$/i.test(name) ? value.replaceAll('[::1]', '::1') : value)
  return Object.fromEntries(kept.map(([name, value]) => [name, mended(name, value)]))
}

/** Start one of our Python processes. What it starts ends with it. */
export async function startTree(program, args, options) {
  const child = spawn(program, args, { ...options, windowsHide: true })
  await once(child, 'spawn')
  child.on('error', () => {}) // from here on, only a kill that came too late
  return child.on('exit', () => killTree(child))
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
