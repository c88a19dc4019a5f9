# Acted emotion from English (Livingstone and Russo, 2018) to German (Burkhardt et al., 2005),
# from sound files.
name: ravdess-to-emodb
source: ../../shared/data/ravdess/corpus.csv
target: ../../shared/data/emodb/corpus.csv
studies:
  - method: sa
    view: [audio, egemaps, mfcc]
  - method: knn
    view: audio
  - method: dann
    view: audio
    params:
      feature_dim: {low: 50, high: 500, step: 50}
