// The half of a plugin that runs inside dsh: it registers what the manifest declares.

import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { registerBarriers } from './barrier.mjs'
import { Cards } from './cards.mjs'
import { Changes } from './changes.mjs'
import { tooOld } from './compatibility.mjs'
import { followPickedLanguage } from './language.mjs'
import { registerNotes } from './notes.mjs'
import { Notices } from './notices.mjs'
import { registerCommands, registerTools } from './offers.mjs'
import { serveRoutes } from './routes.mjs'
import { RowSettings } from './settings.mjs'
import { Sidecar } from './sidecar.mjs'
import { registerStops } from './stops.mjs'
import { registerWatchers } from './watchers.mjs'
import { registerWidgets } from './widgets.mjs'
import { keepChanges } from './workspace.mjs'

const bundles = new Map()

/** The exports of one row's entry module. */
export async function defineRow(manifestUrl, name) {
  if (!bundles.has(manifestUrl.href)) bundles.set(manifestUrl.href, loadBundle(manifestUrl))
  const bundle = await bundles.get(manifestUrl.href)
  const row = bundle.rows.find((candidate) => candidate.name === name)
  const settings = new RowSettings(row)
  const apply = (ctx, config) => {
    settings.watch(ctx, config, () => bundle.changes.inSettings())
    mount(ctx, bundle, row, settings)
  }
  return { name, inject: ['commands'], Config: settings.Config, apply }
}

async function loadBundle(manifestUrl) {
  const bundle = JSON.parse(await readFile(manifestUrl, 'utf8'))
  bundle.root = fileURLToPath(new URL('..', manifestUrl))
  const changes = new Changes()
  return Object.assign(bundle, {
    sidecar: new Sidecar(bundle),
    cards: new Cards(bundle),
    changes,
    notices: new Notices(changes),
    plugins: new Map(), // the rows that are mounted, by name
    mainSettings: () => bundle.plugins.get(bundle.rows[0].name)?.settings,
    pageLanguage: {},
  })
}

function mount(ctx, bundle, row, settings) {
  const life = new AbortController()
  const plugin = { ctx, bundle, row, settings, unmounted: life.signal, tooOld: tooOld(ctx, bundle) }
  ctx.effect(() => {
    bundle.plugins.set(row.name, plugin)
    bundle.changes.inSettings()
    return () => {
      life.abort()
      bundle.plugins.delete(row.name)
      bundle.changes.inSettings()
      return bundle.plugins.size ? undefined : bundle.sidecar.stop()
    }
  })
  // dsh loads the browser half with the main row, so the routes come and go with that row too.
  if (row === bundle.rows[0]) serveRoutes(ctx, bundle)
  followPickedLanguage(plugin)
  registerCommands(plugin)
  registerTools(plugin)
  registerWatchers(plugin)
  registerBarriers(plugin)
  registerStops(plugin)
  registerWidgets(plugin)
  registerNotes(plugin)
  keepChanges(plugin)
}
