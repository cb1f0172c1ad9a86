// Every Python that could build an environment, best first. _install/probe.py follows this for doctor.

import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { lstat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { delimiter, dirname, isAbsolute, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export const BOOTSTRAP = fileURLToPath(new URL('./bootstrap.py', import.meta.url))
const KNOWN = JSON.parse(readFileSync(new URL('./interpreters.json', import.meta.url), 'utf8'))
const ON_WINDOWS = process.platform === 'win32'
const PROGRAM_MS = 15 * 60_000 // uv may have a Python to download

/** What to ask uv for. On Windows it is an x86-64 build, which Arm runs under emulation. */
export const WITH_WHEELS = KNOWN.withWheels[process.platform] ?? KNOWN.withWheels.all

/** An app that is started from the desktop gets none of the folders that a shell adds to PATH. */
export function withUsualFolders(env) {
  const name = Object.keys(env).find((key) => ON_WINDOWS && /^path$/i.test(key)) ?? 'PATH'
  const usual = [...KNOWN.folders.all, ...(KNOWN.folders[process.platform] ?? [])]
  const folders = [
    ...(env[name] ?? '').split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, '$1')),
    ...usual.map((folder) => join(folder.replace(/^~/, homedir))),
  ]
  const others = Object.entries(env).filter(([key]) => key !== name)
  return { ...Object.fromEntries(others), PATH: [...new Set(folders.filter(isAbsolute))].join(delimiter) }
}

/** Each as a program and its flags. `onDownload` is called before uv is asked to supply one. */
export async function* interpreters(options, onDownload) {
  options = await withoutStubs(options)
  for (const name of KNOWN.names) {
    for await (const program of programs(name, options)) yield [await behindShim(program, options)]
  }
  for await (const launcher of ON_WINDOWS ? programs('py', options, ['.exe']) : []) {
    const listed = await output(launcher, ['-0'], options)
    for (const [tag] of listed.matchAll(/(?<=^\s*)-(V:|\d)\S+/gm)) yield [launcher, tag]
  }
  for await (const uv of programs('uv', options, ['.exe'])) {
    const found = await output(uv, ['python', 'find', '--no-project', '>=3.11'], options)
    if (found) yield [found]
    // Unlike `uv python install`, this heeds a user who has turned uv's downloads off.
    const run = ['run', '--no-project', '--python', WITH_WHEELS, 'python', '-I', BOOTSTRAP]
    onDownload()
    const supplied = executableIn(await output(uv, run, options))
    if (supplied) return yield [supplied]
  }
}

/** Node does not start a batch file such as pyenv-win's, so ask it once which Python it starts. */
export async function behindShim(program, options) {
  if (!ON_WINDOWS || !/\.(bat|cmd)$/i.test(program)) return program
  // No path is on the command line, where cmd would act on a `&` or a `%` in it.
  const line = ['/d', '/s', '/v:off', '/c', '""%DSH_BRIDGE_SHIM%" -I bootstrap.py"']
  const env = { ...options.env, DSH_BRIDGE_SHIM: program }
  const asking = { ...options, env, cwd: dirname(BOOTSTRAP), windowsVerbatimArguments: true }
  return executableIn(await output(process.env.ComSpec ?? 'cmd.exe', line, asking)) ?? program
}

/** Until a Mac has the developer tools, its python3 only opens a dialog that offers them. */
async function withoutStubs(options) {
  if (process.platform !== 'darwin' || (await output('/usr/bin/xcode-select', ['-p'], options))) return options
  const folders = options.env.PATH.split(delimiter).filter((folder) => join(folder, '.') !== '/usr/bin')
  return { ...options, env: { ...options.env, PATH: folders.join(delimiter) } }
}

async function* programs(name, { env }, endings = ['.exe', '.bat', '.cmd']) {
  for (const folder of env.PATH.split(delimiter)) {
    for (const ending of ON_WINDOWS ? endings : ['']) {
      const path = join(folder, name + ending)
      // Not `stat`, which fails on the aliases that the Microsoft Store makes.
      if (await lstat(path).catch(() => false)) yield path
    }
  }
}

/** Empty if the program is missing or fails. */
async function output(program, args, options) {
  try {
    const { stdout } = await promisify(execFile)(program, args, { ...options, timeout: PROGRAM_MS })
    return stdout.trim()
  } catch {
    return ''
  }
}

function executableIn(said) {
  const line = /^\{"bootstrap".*/m.exec(said)
  return line ? JSON.parse(line[0]).bootstrap.executable : undefined
}
