"""The pages of the application, and the panes that `SessionPage` shows in each phase."""
