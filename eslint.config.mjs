import js from '@eslint/js'
import globals from 'globals'

export default [
  { ignores: ['.venv*/', 'build/'] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { rules: { 'no-unused-vars': ['error', { argsIgnorePattern: '^_' }], eqeqeq: 'error' } },
]
