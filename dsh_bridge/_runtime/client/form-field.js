// One setting: its label, its control, its help, and what is wrong with it.

import { useEffect, useId, useState } from 'react'
import { h } from './elements.js'
import { fromText, isNumeric, problemWith, rangeOf, same, toText } from './form-values.js'
import { usePage } from './slots.js'

const SAVED_MS = 2000

/** `initial` is what a reset gives. `save` and `reset` resolve to whether dsh took the change. */
export function Field({ name, field, value, initial, disabled, save, reset }) {
  const { t } = usePage()
  const id = useId()
  // `{value, text?, checked?, sent?}`: what the user has entered and dsh does not have yet.
  const [draft, setDraft] = useState()
  const [status, setStatus] = useState('')

  useEffect(() => {
    if (status !== 'saved') return
    const timer = setTimeout(() => setStatus(''), SAVED_MS)
    return () => clearTimeout(timer)
  }, [status])

  async function send(entered, write) {
    setDraft(entered)
    setStatus('saving')
    setStatus((await write()) ? 'saved' : 'refused')
    setDraft((latest) => (latest === entered ? undefined : latest)) // unless typing went on
  }

  function commit(entered) {
    if (problemWith(field, entered.value, t)) return setDraft({ ...entered, checked: true })
    if (status !== 'saving' && same(entered.value, value)) return setDraft(undefined)
    send({ ...entered, sent: true }, () => save(entered.value))
  }

  const shown = draft ? draft.value : value
  // Half-typed text is not yet wrong, but a complaint stays until it has been put right.
  const problem = !draft || draft.checked ? problemWith(field, shown, t) : ''
  const complaint = problem || (status === 'refused' && t('refused'))
  const control = h(controlFor(field), {
    field,
    value: shown,
    text: draft?.text ?? toText(shown),
    choose: (chosen) => commit({ value: chosen }),
    type: (text) => setDraft({ text, value: fromText(field, text), checked: draft?.checked }),
    leave: () => draft && !draft.sent && commit(draft),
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
    onClick: () => send({ value: initial, sent: true }, reset),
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
      h('span', { className: 'saved', role: 'status' }, status === 'saved' && t('saved')),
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
    onChange: (event) => type(event.target.value),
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
