# Real-Life Trial (Pérez-Rosas et al., ICMI 2015), from its video and OpenFace files.
name: rlt-women-to-men
source: {table: ../../shared/data/rlt/corpus.csv, where: {sex: F}}
target: {table: ../../shared/data/rlt/corpus.csv, where: {sex: M}}
positive: deceptive
studies:
  - method: sa
    view: [audio, visual, audio+visual]
    params:
      dim: {low: 1, high: 10}
      k: {low: 1, high: 30}
  - method: dann
    view: audio+visual
    params:
      feature_dim: {low: 50, high: 500, step: 50}
