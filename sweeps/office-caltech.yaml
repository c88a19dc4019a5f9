# The classic benchmark on SURF features (Gong et al., 2012): all source rows, dim 80, k = 1.
# `target/accuracy` is SA's figure, and `scaled/accuracy` the one without alignment.
name: office-caltech
source: &domains
  - ../../shared/data/office-caltech/amazon.csv
  - ../../shared/data/office-caltech/caltech.csv
  - ../../shared/data/office-caltech/webcam.csv
target: *domains
studies:
  - method: sa
    params: {dim: 80, k: 1}
