root: true
extends: eslint:recommended
env: {browser: true, es2017: true}
parserOptions: {ecmaVersion: 2019}
rules:
  # The files share one scope, as they do in the page. tsc checks the names across them.
  no-undef: off
  no-unused-vars: [error, {vars: local}]
  eqeqeq: error
  prefer-const: error
  max-len: [error, 100]
  semi: error
  # Names from a recording must stay text.
  no-restricted-properties:
    - error
    - {property: innerHTML}
    - {property: outerHTML}
    - {property: insertAdjacentHTML}
