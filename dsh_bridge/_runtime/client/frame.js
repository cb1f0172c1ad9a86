// HTML in a frame that runs no script and loads nothing. The frame shares dsh's origin, which is
// harmless without scripts, so that its links can be handled from here.

import { useEffect, useMemo, useState } from 'react'
import { h } from './elements.js'

// It goes before the page's own doctype and head, whose policy can then only add to it. Without the
// base, a relative link would be one into dsh.
const PROLOGUE = `<!doctype html>
<base href="about:srcdoc">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; form-action 'none'">
<style>@layer { html { color-scheme: light dark; font-family: system-ui, sans-serif; overflow-wrap: break-word } }</style>`
const LINK = /<link(?=[\s/>])/gi // no policy stops its `preconnect`

/** `onQuery(search, fragment)` gets a link such as `?call=3#tools`. Give each page its own `key`. */
export function Frame({ html, title, fragment, focused, onQuery }) {
  const [page, setPage] = useState()
  const srcDoc = useMemo(() => PROLOGUE + html.replace(LINK, '<meta'), [html])

  useEffect(() => {
    if (!page) return
    const onClick = (event) => follow(event, page, onQuery)
    page.addEventListener('click', onClick)
    return () => page.removeEventListener('click', onClick)
  }, [page, onQuery])
  useEffect(() => {
    if (page && focused) page.defaultView.focus()
    if (page && fragment) jump(page, fragment, 'replace')
  }, [page])

  return h('iframe', {
    title,
    sandbox: 'allow-same-origin',
    srcDoc,
    style: { visibility: page ? 'visible' : 'hidden' },
    onLoad: (event) => setPage(event.target.contentDocument),
  })
}

function follow(event, page, onQuery) {
  const link = event.target.closest('a, area')
  const href = (link?.getAttribute('href') ?? link?.getAttribute('xlink:href'))?.trim()
  if (href === undefined) return
  event.preventDefault()
  if (href.startsWith('#')) jump(page, href, 'assign') // so that the browser's Back returns
  if (href.startsWith('?')) {
    const { search, hash } = new URL(href, location.href)
    onQuery?.(search, hash)
  }
}

function jump(page, fragment, how) {
  page.location[how](`about:srcdoc${fragment}`)
  const target = page.querySelector(':target')
  for (let at = target; at; at = at.parentElement) if (at.localName === 'details') at.open = true
  target?.scrollIntoView()
}
