// Calls to the bundle's routes in the host half.

import { useEffect, useState } from 'react'
import bundle from './bundle.json'
import { usePage } from './slots.js'

/** The response, or a throw that carries its `status`. */
export async function call(route, query, options) {
  // A relative address, since dsh may be served under a prefix.
  const address = `api/${bundle.package}/${route}?${new URLSearchParams(query)}`
  const response = await fetch(address, options)
  if (response.ok) return response
  throw Object.assign(new Error(`${route}: HTTP ${response.status}`), { status: response.status })
}

export async function ask(route, query, options) {
  return (await call(route, query, options)).json()
}

export function tell(route, query) {
  call(route, query, { method: 'POST' }).catch(() => {})
}

/**
 * What `request` gives, as `{value, error, loading, onRetry}`, asked for again whenever `key`
 * changes. `value` stays the last one that came. `refusals` names the word for each HTTP status.
 */
export function useAnswer(request, key, refusals = {}) {
  const { t } = usePage()
  const [{ value, error, word, answers }, setAnswer] = useState({})
  const [tries, setTries] = useState(0)
  const asked = `${key} ${tries}`
  useEffect(() => {
    const asking = new AbortController()
    request(asking.signal)
      .catch(({ status }) => ({ word: refusals[status] ?? 'noAnswer' }))
      .then((next) => {
        if (!asking.signal.aborted) setAnswer(({ value }) => ({ value, ...next, answers: asked }))
      })
    return () => asking.abort()
  }, [asked])
  const onRetry = () => setTries(tries + 1)
  return { value, error: word ? t(word) : error, loading: answers !== asked, onRetry }
}

/** Run the hook's handler, and again whenever `revision` changes. `parameters` is a query string. */
export function useWidget({ id }, session, revision, parameters = '') {
  const request = (signal) => ask('widget', { id, session, parameters }, { signal })
  return useAnswer(request, [id, session, revision, parameters].join('\n'), { 404: 'widgetGone' })
}
