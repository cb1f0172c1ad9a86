// One setting: its label, its control, its help, and what is wrong with it.

import { useEffect, useId, useRef, useState } from 'react'
import { useAnswer } from './api.js'
import { h, useTimeout } from './elements.js'
import { drafts } from './form-drafts.js'
import { fromText, isNumeric, rangeOf, same, toText } from './form-values.js'
import { usePage } from './slots.js'

const BUSY = ['checking', 'saving']
const SAVED_MS = 2000
const CHECK_MS = 8000 // then the value is saved unchecked: setting Python up can take a minute

/**
 * `initial` is what a reset gives. `save` and `reset` resolve to whether dsh took the change.
 * `check` asks Python, the only judge, and `revision` changes with any setting.
 */
export function Field({ place, name, field, value, initial, disabled, revision, hasHook, ...does }) {
  const { t } = usePage()
  const id = useId()
  const typed = (text) => ({ text, value: fromText(field, text) })
  // What the user has entered and dsh does not have yet: `{value, text?}`, and whether it has been
  // `sent`, is still `open` for typing, or was refused for a `reason`.
  const [draft, setDraft] = useState(drafts.has(place) ? typed(drafts.get(place)) : undefined)
  const [status, setStatus] = useState('')
  const newest = useRef()
  // What is saved is checked too: it may come from a file, or rest on another setting.
  const isOffered = (field.enum ?? (field.type === 'boolean' ? [true, false] : [])).includes(value)
  const isDoubtful = !same(value, field.default) && (hasHook || !isOffered)
  const judge = async (signal) => (isDoubtful ? does.check(value, signal) : { value: null })
  const verdict = useAnswer(judge, revision)

  useTimeout(status === 'saved' && SAVED_MS, () => setStatus(''))
  useEffect(leave, []) // a list from before a reload
  useEffect(() => {
    addEventListener('beforeunload', leave)
    return () => removeEventListener('beforeunload', leave)
  })

  async function send(entered, write, check) {
    const sent = (newest.current = { ...entered, sent: true })
    // Unless typing went on.
    const settle = (next) => setDraft((latest) => (latest === sent ? next : latest))
    setDraft(sent)
    setStatus(check ? 'checking' : 'saving')
    const answer = check && (await check(sent.value, AbortSignal.timeout(CHECK_MS)).catch(() => {}))
    if (newest.current !== sent) return
    if (answer?.value) {
      setStatus('')
      return settle({ ...entered, reason: answer.value })
    }
    const saved = await write()
    if (saved && drafts.get(place) === entered.text) drafts.delete(place)
    setStatus(!saved ? 'refused' : check && !answer ? 'unchecked' : 'saved')
    settle(entered.open || (!saved && 'text' in entered) ? entered : undefined)
  }

  /** A list may hold words to hide, so it is saved at once, as is all when the page is going. */
  function commit(entered, pageIsGoing) {
    if (BUSY.includes(status) || !same(entered.value, value)) {
      const waits = hasHook || (controlFor(field) === Line && !pageIsGoing)
      return send(entered, () => does.save(entered.value), waits && does.check)
    }
    drafts.delete(place)
    setDraft(entered.open ? entered : undefined)
    if (status === 'refused') setStatus('')
  }

  function type(text, endsAnItem) {
    if (field.type === 'array') drafts.set(place, text)
    if (status === 'saved') setStatus('')
    if (endsAnItem) commit({ ...typed(text), open: true })
    else setDraft(typed(text))
  }

  function leave(event) {
    const pageIsGoing = event?.type === 'beforeunload'
    if (draft?.text === undefined) return
    if (!draft.sent || draft.open || pageIsGoing) commit(typed(draft.text), pageIsGoing)
  }

  function reset() {
    drafts.delete(place)
    send({ value: initial }, does.reset)
  }

  const shown = draft ? draft.value : value
  const judged = !verdict.loading && !verdict.error
  const problem = draft ? draft.reason : judged && verdict.value
  const complaint = problem || (status === 'refused' && t('refused'))
  const told = status === 'unchecked' ? !judged : ['saved', 'checking'].includes(status)
  const control = h(controlFor(field), {
    field,
    value: shown,
    text: draft?.text ?? toText(shown),
    choose: (chosen) => commit({ value: chosen }),
    type,
    leave,
    attributes: {
      id,
      name,
      disabled,
      'aria-invalid': Boolean(problem),
      'aria-describedby': `${id}-problem ${id}-hint`,
    },
  })

  const resetButton = {
    type: 'button',
    className: 'reset',
    disabled,
    'aria-label': t('resetField', field),
    onMouseDown: (event) => event.preventDefault(), // else the control saves what is to be dropped
    onClick: reset,
  }
  const isSwitch = field.type === 'boolean'
  const usage = (isNumeric(field) && !problem && rangeOf(field, t)) || ''
  const hint = [field.description, field.type === 'array' ? t('onePerLine') : usage]
  return h(
    'div',
    { className: 'field' },
    h(
      'div',
      { className: 'field-head' },
      h('label', { htmlFor: id }, field.title),
      h('span', { className: 'saved', role: 'status' }, told && t(status)),
      !same(shown, initial) && h('button', resetButton, t('reset')),
      isSwitch && control,
    ),
    !isSwitch && control,
    complaint && h('p', { id: `${id}-problem`, className: 'problem', role: 'alert' }, complaint),
    h('p', { id: `${id}-hint`, className: 'hint' }, hint.filter(Boolean).join(t('space'))),
  )
}

function controlFor(field) {
  if (field.type === 'boolean') return Switch
  if (field.enum) return Select
  return field.type === 'array' ? List : Line
}

function Switch({ value, choose, attributes }) {
  const onChange = (event) => choose(event.target.checked)
  const checked = value === true
  return h('input', { ...attributes, type: 'checkbox', role: 'switch', checked, onChange })
}

function Select({ field, value, text, choose, attributes }) {
  const onChange = (event) => choose(field.enum[event.target.selectedIndex])
  const option = (choice) => h('option', { value: choice }, field['x-labels']?.[choice] ?? choice)
  const stray = !field.enum.includes(value) && h('option', { value: text, disabled: true }, text)
  const props = { ...attributes, className: 'control', value: text, onChange }
  return h('div', { className: 'select' }, h('select', props, ...field.enum.map(option), stray))
}

function typing({ text, type, leave, attributes }) {
  return {
    ...attributes,
    className: 'control',
    value: text,
    spellCheck: false,
    autoComplete: 'off',
    onChange: ({ target, nativeEvent }) => type(target.value, nativeEvent.inputType === 'insertLineBreak'),
    onBlur: leave,
  }
}

function Line(props) {
  const { field, leave } = props
  // An input method's Enter only picks a word.
  const onKeyDown = ({ key, nativeEvent }) => key === 'Enter' && !nativeEvent.isComposing && leave()
  const inputMode = isNumeric(field) && field.minimum >= 0 ? 'decimal' : 'text'
  return h('input', { ...typing(props), type: 'text', inputMode, onKeyDown })
}

function List(props) {
  const rows = Math.min(Math.max(props.text.split('\n').length, 2), 10)
  return h('textarea', { ...typing(props), rows })
}
