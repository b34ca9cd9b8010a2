"""The full-screen front end. Imports run one way: `app`, `pages`, `widgets`, then the rest."""
