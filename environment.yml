# The same set-up as make's, for conda and mamba; Binder reads .binder/ instead. The
# package brings the scientific libraries; its extras bring Jupyter Book, JupyterLab,
# nbgrader and the test tools; constraints.txt fixes the versions.
name: adversarial-surrogates
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - -c constraints.txt
      - -e .[book,lab,homework,test]
