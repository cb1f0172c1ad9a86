// What the browser half asks of the host half. These go through dsh's `connection` service, which
// checks the login and the origin. A route on `webServer` would check neither.

import { askWidget, checkSetting, widgetsOn } from './widgets.mjs'

const PRIVATE = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' }

// Each takes (ctx, bundle, query, signal, request).
const ROUTES = {
  async 'GET card'(_, { cards }, { id = '' }) {
    const { file, ...state } = (await cards.read(id)) ?? { phase: 'unknown' }
    return json({ ...state, path: file?.path })
  },

  'GET latest'(_, { cards }, { session, ended }) {
    const card = ended ? cards.lastEnded(session, ended) : cards.latest(session)
    return json(card ? { commandId: card.id } : null)
  },

  'POST cancel'(_, { cards }, { id }) {
    cards.cancel(id)
    return json(null)
  },

  /** Held until there is something newer than `after`. */
  async 'GET changes'(_, bundle, { after }, signal) {
    const { changes, notices } = bundle
    await changes.after(after, signal)
    const { revision, latest } = changes
    return json({ revision, ...latest, on: widgetsOn(bundle), notices: notices.all })
  },

  async 'GET widget'(_, bundle, { id, session = '', parameters }, signal) {
    const answer = await askWidget(bundle, id, session, parameters, signal)
    return answer ? json(answer) : json(null, 404)
  },

  /** The value is in the body, since an address can end up in a log. */
  async 'POST check'(_, bundle, { id }, signal, request) {
    const answer = await checkSetting(bundle, id, await request.json(), signal)
    return answer ? json(answer) : json(null, 503)
  },

  'POST dismiss'(_, { notices }, { id }) {
    notices.dismiss(id)
    return json(null)
  },

  /** It takes no path: only the card's own file is served, and only as the plugin wrote it. */
  async 'GET download'(ctx, { cards }, { id = '' }, signal) {
    const file = (await cards.read(id))?.file
    if (!file) return json(null, 404)
    const bytes = await readUnchanged(ctx, file, signal).catch(() => undefined)
    if (!bytes) return json(null, 410)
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
        return answer(scope, bundle, query, request.signal, request)
      }
      const path = `/api/${bundle.package}/${name}`
      scope.effect(() =>
        scope.connection.fetch.register({ path, methods: [method], requestBody: 'buffered', fetch }),
      )
    }
  })
}

function json(value, status = 200) {
  return Response.json(value, { status, headers: PRIVATE })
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
