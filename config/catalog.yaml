# The built-in datasets. config/README.md explains the keys, docs/datasets.md the sources.
# The first 18 are the paper's, with its training settings; `expect` is its Table 1.
# A study on an edited one is not compared with the paper.

cifar10:
  title: CIFAR
  kind: image
  hub: uoft-cs/cifar10
  features: img
  positive: [2, 3, 4, 5, 6, 7]  # the animals
  expect: {rows: 50000, prior: 0.60}

mnist:
  title: MNIST
  kind: image
  hub: ylecun/mnist
  positive: [1, 3, 5, 7, 9]
  expect: {rows: 60000, prior: 0.51}

fashion_mnist:
  title: FashionMNIST
  kind: image
  hub: zalando-datasets/fashion_mnist
  positive: [0, 2, 3, 4, 6]  # T-shirt, pullover, dress, coat, shirt
  expect: {rows: 60000, prior: 0.50}

eurosat:
  title: EuroSAT
  kind: image
  hub: Ryukijano/eurosat
  use_test_split: false
  positive: [3, 4, 7]  # highway, industrial, residential
  expect: {rows: 21600, prior: 0.30}

chest_xray:
  title: Chest X-ray
  kind: image
  archive:
    train: https://huggingface.co/datasets/keremberke/chest-xray-classification/resolve/main/data/train.zip
    test: https://huggingface.co/datasets/keremberke/chest-xray-classification/resolve/main/data/test.zip
  rename: {labels: label}
  classes: [NORMAL, PNEUMONIA]
  positive: [PNEUMONIA]
  expect: {rows: 4077, prior: 0.73}

snacks:
  title: Snacks
  kind: image
  archive: https://huggingface.co/datasets/Matthijs/snacks/resolve/main/images.zip
  folder: data
  classes: [apple, banana, cake, candy, carrot, cookie, doughnut, grape, hot dog, ice cream, juice, muffin,
            orange, pineapple, popcorn, pretzel, salad, strawberry, waffle, watermelon]
  positive: [apple, banana, carrot, grape, orange, pineapple, strawberry, watermelon]
  expect: {rows: 4838, prior: 0.41}

dog_food:
  title: DogFood
  kind: image
  hub: lewtun/dog_food
  positive: [1]
  expect: {rows: 2250, prior: 0.33}

beans:
  title: Beans
  kind: image
  hub: AI-Lab-Makerere/beans
  rename: {labels: label}
  positive: [2]  # healthy
  expect: {rows: 1034, prior: 0.33}
  training: {batch_size: 64}

oxford_pets:
  title: Oxford Pets
  kind: image
  hub: pcuenq/oxford-pets
  use_test_split: false
  label: dog
  positive: [false]  # cats
  expect: {rows: 5912, prior: 0.33}

20news:
  title: 20News
  kind: text
  hub: SetFit/20_newsgroups
  positive: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]  # alt.atheism, comp.*, misc.forsale, rec.*
  expect: {rows: 11314, prior: 0.56}
  training: {learning_rate: 5.0e-5}

imdb:
  title: IMDB
  kind: text
  hub: stanfordnlp/imdb
  positive: [1]
  expect: {rows: 25000, prior: 0.50}

hate_speech:
  title: HateSpeech
  kind: text
  archive: https://huggingface.co/datasets/odegiber/hate_speech18/resolve/main/data.zip
  adapter: hate_speech18
  classes: [noHate, hate, idk/skip, relation]
  positive: [hate]
  drop: [idk/skip, relation]
  expect: {rows: 8561, prior: 0.11}
  training: {batch_size: 64}

sms_spam:
  title: SMSSpam
  kind: text
  hub: ucirvine/sms_spam
  features: sms
  positive: [1]
  expect: {rows: 4459, prior: 0.13}
  training: {epochs: 100, batch_size: 64}

poem_sentiment:
  title: PoemSentiment
  kind: text
  hub: google-research-datasets/poem_sentiment
  features: verse_text
  positive: [1]
  expect: {rows: 892, prior: 0.15}
  training: {epochs: 150, batch_size: 64}

credit:
  title: Credit
  kind: tabular
  hub: inria-soda/tabular-benchmark
  file: clf_num/credit.csv
  rename: {SeriousDlqin2yrs: label}
  features: [RevolvingUtilizationOfUnsecuredLines, age, NumberOfTime30-59DaysPastDueNotWorse, DebtRatio,
             MonthlyIncome, NumberOfOpenCreditLinesAndLoans, NumberOfTimes90DaysLate,
             NumberRealEstateLoansOrLines, NumberOfTime60-89DaysPastDueNotWorse, NumberOfDependents]
  positive: [1]
  expect: {rows: 13371, prior: 0.50}
  training: {epochs: 100, batch_size: 128, learning_rate: 2.0e-5}

california:
  title: California
  kind: tabular
  hub: inria-soda/tabular-benchmark
  file: clf_num/california.csv
  rename: {price_above_median: label}
  features: [MedInc, HouseAge, AveRooms, AveBedrms, Population, AveOccup, Latitude, Longitude]
  positive: [1]
  expect: {rows: 16507, prior: 0.50}
  training: {epochs: 100, batch_size: 128, learning_rate: 2.0e-5}

wine:
  title: Wine
  kind: tabular
  bundled: wine
  positive: [1]  # quality 7 or more
  expect: {rows: 2043, prior: 0.51}
  training: {epochs: 100, batch_size: 64}

electricity:
  title: Electricity
  kind: tabular
  hub: inria-soda/tabular-benchmark
  file: clf_num/electricity.csv
  rename: {class: label}
  features: [date, period, nswprice, nswdemand, vicprice, vicdemand, transfer]
  classes: [UP, DOWN]
  positive: [DOWN]
  expect: {rows: 30779, prior: 0.50}
  training: {epochs: 200, learning_rate: 5.0e-5}

# Not in the paper: scikit-learn's small sets. Few rows mean few steps, so they take a higher learning rate.

digits:
  title: Digits
  kind: tabular
  bundled: digits
  positive: [1, 3, 5, 7, 9]
  training: {epochs: 30, batch_size: 128, learning_rate: 1.0e-4}

breast_cancer:
  title: BreastCancer
  kind: tabular
  bundled: breast_cancer
  classes: [malignant, benign]
  positive: [malignant]
  training: {epochs: 30, batch_size: 64, learning_rate: 1.0e-4}

# Not in the paper: tables that other PU benchmarks use. Their training settings are not tuned.

letter:
  title: Letter
  kind: tabular
  openml: 6
  positive: [B, V, L, R, I, O, W, S, J, K, C, H, Z]  # as in PUBench
  expect: {rows: 16000, prior: 0.49}
  training: &large {epochs: 30, batch_size: 256, learning_rate: 1.0e-4}

spambase:
  title: Spambase
  kind: tabular
  openml: 44
  positive: [1]  # spam
  expect: {rows: 3680, prior: 0.39}
  training: &small {epochs: 30, batch_size: 64, learning_rate: 1.0e-4}

mushroom:
  title: Mushroom
  kind: tabular
  openml: 24
  positive: [p]  # poisonous
  expect: {rows: 6499, prior: 0.48}
  training: *small

adult:  # nothing is expected: OpenML's table has 48842 rows, and UCI's training file 32561
  title: Adult
  kind: tabular
  openml: 1590
  positive: [">50K"]
  training: *large

bank:
  title: Bank
  kind: tabular
  openml: 1461
  classes: ["no", "yes"]
  positive: ["yes"]  # subscribed
  expect: {rows: 36168, prior: 0.12}
  training: *large

waveform:
  title: Waveform
  kind: tabular
  openml: 60
  positive: [0]  # the largest class
  expect: {rows: 4000, prior: 0.34}
  training: *small

kc1:
  title: KC1
  kind: tabular
  openml: 1067
  positive: [true]  # defective
  expect: {rows: 1687, prior: 0.15}
  training: *small

segment:
  title: Segment
  kind: tabular
  openml: 36
  classes: [brickface, cement, foliage, grass, path, sky, window]
  positive: [brickface]
  expect: {rows: 1848, prior: 0.14}
  training: *small

banknote:
  title: Banknote
  kind: tabular
  openml: 1462
  classes: [first, second]  # the source does not say which are genuine
  positive: [first]  # the larger class
  expect: {rows: 1097, prior: 0.56}
  training: *small
