Import:
  - configs/aganet/metafile.yml
  - configs/papnet/metafile.yml
  - configs/people/metafile.yml
  - configs/qpic/metafile.yml
  - configs/pairs/metafile.yml
  - configs/ssrt/metafile.yml
  - configs/hands/metafile.yml
