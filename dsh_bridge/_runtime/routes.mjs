// What the browser half asks of the host half. These go through dsh's `connection` service, which
// checks the login and the origin. A route on `webServer` would check neither.

import { notePageLanguage, readPickedLanguage } from './language.mjs'
import { askWidget, checkSetting, widgetsOn } from './widgets.mjs'

const PRIVATE = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' }

// Each takes (bundle, query, request, ctx), and gives a response, its JSON, or an error's status.
const ROUTES = {
  async 'GET card'({ cards }, { id = '' }) {
    const { file, ...state } = (await cards.read(id)) ?? { phase: 'unknown' }
    return { ...state, path: file?.path }
  },

  'GET latest': ({ cards }, { session, ended }) => ({ commandId: cards.latest(session, ended)?.id }),
  'POST cancel': ({ cards }, { id }) => cards.cancel(id),
  'POST dismiss': ({ notices }, { id }) => notices.dismiss(id),
  'GET widget': async (bundle, query, { signal }) => (await askWidget(bundle, query, signal)) ?? 404,

  'POST language'(bundle, { shown }, _, ctx) {
    readPickedLanguage({ ctx, bundle })
    notePageLanguage(bundle, 'shown', shown)
  },

  /** Held until there is something newer than `after`. */
  async 'GET changes'(bundle, { after }, { signal }) {
    const { changes, notices } = bundle
    await changes.after(after, signal)
    return { ...changes.latest, on: widgetsOn(bundle), notices: notices.all }
  },

  /** The value is in the body, since an address can end up in a log. */
  async 'POST check'(bundle, { id }, request) {
    return (await checkSetting(bundle, id, await request.json(), request.signal)) ?? 503
  },

  /** It takes no path: only the card's own file is served, and only as the plugin wrote it. */
  async 'GET download'({ cards }, { id = '' }, { signal }, ctx) {
    const file = (await cards.read(id))?.file
    if (!file) return 404
    const bytes = await readUnchanged(ctx, file, signal).catch(() => undefined)
    if (!bytes) return 410
    const headers = {
      ...PRIVATE,
      'content-type': 'application/octet-stream',
      'content-disposition': `attachment; filename*=UTF-8''${headerName(file.path)}`,
    }
    return new Response(bytes, { headers })
  },
}

/** Only the web profile has the service. Elsewhere nothing is registered. */
export function serveRoutes(ctx, bundle) {
  ctx.inject(['connection'], (scope) => {
    for (const [route, answer] of Object.entries(ROUTES)) {
      const [method, name] = route.split(' ')
      const fetch = async (request) => {
        const query = Object.fromEntries(new URL(request.url).searchParams)
        return respond(await answer(bundle, query, request, scope))
      }
      const path = `/api/${bundle.package}/${name}`
      scope.effect(() =>
        scope.connection.fetch.register({ path, methods: [method], requestBody: 'buffered', fetch }),
      )
    }
  })
}

function respond(answer = null) {
  if (answer instanceof Response) return answer
  const [body, status] = typeof answer === 'number' ? [null, answer] : [answer, 200]
  return Response.json(body, { status, headers: PRIVATE })
}

async function readUnchanged(ctx, { location, size, sha256 }, signal) {
  const files = ctx.get('fs')
  const bytes = await files.readBytes(await files.resolve(location), signal, size + 1)
  const digest = await crypto.subtle.digest('SHA-256', bytes) // in another thread
  return Buffer.from(digest).toString('hex') === sha256 ? bytes : undefined
}

/** The file's name, encoded as RFC 8187 asks. */
function headerName(path) {
  const name = encodeURIComponent(path.split(/[\\/]/).at(-1).toWellFormed())
  return name.replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`)
}
