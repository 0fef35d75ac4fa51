"""Who may enter when: hours, holidays, PINs and the clock that they depend on."""
