# Binder picks its frozen base environment, with its own Jupyter, by this version.
channels:
  - conda-forge
dependencies:
  - python=3.12
