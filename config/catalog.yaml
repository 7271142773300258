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

# Natural labels: `s` is the label as it was observed, and `y` a later or independent truth.

kepler:
  title: Kepler
  kind: tabular
  files:
    2013.csv: https://raw.githubusercontent.com/zhuww/planetserver/40c392814c8949d464806b38a13af0cf245f7189/cumulative.csv
    2025.csv: https://raw.githubusercontent.com/labib116/Nasa-Space-Apps-Challenge/1f5af86e12539e00029cf38ab7a7fc53dece4fdd/cumulative.csv
  adapter: kepler
  features: [koi_period, koi_depth, koi_duration, koi_impact, koi_incl, koi_sma, koi_dor, koi_ror, koi_prad, koi_teq,
             koi_steff, koi_slogg, koi_srad, n_koi]
  group: meta_star
  label: "y"
  positive: [1]
  labeled: s
  scenario: ss
  checksum: "cd9a8bc1c88d175cf218"
  training: *small

nhanes_hypertension:
  title: Hypertension
  kind: tabular
  files:
    nhanes_data.rda: https://raw.githubusercontent.com/jhs-hwg/cardioStatsUSA/4416809deeee127e167c33cb20ee2c7216ef48a6/data/nhanes_data.rda
  adapter: nhanes_hypertension
  features: [svy_year, demo_age_years, demo_gender, demo_race, demo_pregnant, cc_smoke, cc_bmi, cc_diabetes, cc_ckd,
             cc_acr, cc_egfr, cc_hba1c, cc_cvd_mi, cc_cvd_chd, cc_cvd_stroke, cc_cvd_hf]
  label: "y"
  positive: [1]
  labeled: s
  scenario: ss
  checksum: "d91818d88a79e4734705"
  training: *large

coat:
  title: Coat
  kind: tabular
  files:
    train.ascii: https://raw.githubusercontent.com/DongHande/AutoDebias/39101ad5a67194ef3828268102cf9b23487cb759/datasets/coat/train.ascii
    test.ascii: https://raw.githubusercontent.com/DongHande/AutoDebias/39101ad5a67194ef3828268102cf9b23487cb759/datasets/coat/test.ascii
    user_features.ascii: https://raw.githubusercontent.com/DongHande/AutoDebias/39101ad5a67194ef3828268102cf9b23487cb759/datasets/coat/user_item_features/user_features.ascii
    user_features_map.txt: https://raw.githubusercontent.com/DongHande/AutoDebias/39101ad5a67194ef3828268102cf9b23487cb759/datasets/coat/user_item_features/user_features_map.txt
    item_features.ascii: https://raw.githubusercontent.com/DongHande/AutoDebias/39101ad5a67194ef3828268102cf9b23487cb759/datasets/coat/user_item_features/item_features.ascii
    item_features_map.txt: https://raw.githubusercontent.com/DongHande/AutoDebias/39101ad5a67194ef3828268102cf9b23487cb759/datasets/coat/user_item_features/item_features_map.txt
  adapter: coat
  features: [user_gender, user_age, user_location, user_fashioninterest, item_gender, item_jackettype, item_color,
             item_onfrontpage, user, item]
  label: "y"
  positive: [1]
  labeled: s
  scenario: ss
  checksum: "a79ac8703e5d7cd96d8f"
  training: *large

bc5cdr:
  title: BC5CDR
  kind: text
  files:
    train.txt: https://raw.githubusercontent.com/kangISU/Conf-MPU-DS-NER/4cba033619b66d7b76010cfa2dad43574726bc17/data/BC5CDR_Dict_1.0/train.ALL.txt
    test.txt: https://raw.githubusercontent.com/kangISU/Conf-MPU-DS-NER/4cba033619b66d7b76010cfa2dad43574726bc17/data/BC5CDR_Dict_1.0/test_distant_labeling.txt
  adapter: bc5cdr
  features: word
  label: "y"
  positive: [1]
  labeled: s
  scenario: ss
  checksum: "e8de58fdecc64f3eeeee"
  training: *large

# In each of three regions, the four species with the most sightings.

awt06: &awt06
  title: AWT06
  kind: tabular
  adapter: species
  label: "y"
  positive: [1]
  labeled: s
  scenario: cc
  training: *large
  files:
    presence.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/AWTtrain_po.rds
    background.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/AWTtrain_bg.rds
    sites.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/AWTtest_env_bird.rds
    survey.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/AWTtest_pa_bird.rds
  subset: awt06
  checksum: "ad8415c4b98880048d85"
awt15: {<<: *awt06, title: AWT15, subset: awt15, checksum: "916b3484d282afb36c69"}
awt18: {<<: *awt06, title: AWT18, subset: awt18, checksum: "1e5061e4425b03c3461a"}
awt08: {<<: *awt06, title: AWT08, subset: awt08, checksum: "97d97d0eb480f9a72223"}

nsw09: &nsw09
  <<: *awt06
  title: NSW09
  files: &nsw
    presence.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/NSWtrain_po.rds
    background.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/NSWtrain_bg.rds
    sites.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/NSWtest_env_db.rds
    survey.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/NSWtest_pa_db.rds
  subset: nsw09
  types: {vegsys: category}
  checksum: "3da11c810684595cb9dc"
nsw14: {<<: *nsw09, title: NSW14, subset: nsw14, checksum: "91eb561bdaf048b8b8fb"}
nsw15: {<<: *nsw09, title: NSW15, subset: nsw15, checksum: "df63ec3d287e8b124441"}
nsw52:
  <<: *nsw09
  title: NSW52
  files:
    <<: *nsw
    sites.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/NSWtest_env_sr.rds
    survey.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/NSWtest_pa_sr.rds
  subset: nsw52
  checksum: "8b5af220f44e8b8861aa"

swi06: &swi06
  <<: *awt06
  title: SWI06
  files:
    presence.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/SWItrain_po.rds
    background.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/SWItrain_bg.rds
    sites.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/SWItest_env.rds
    survey.rds: https://raw.githubusercontent.com/rspatial/disdat/d0bbc328a46aaf5ba70793f4450dfdd8424abeef/inst/extdata/SWItest_pa.rds
  subset: swi06
  types: {calc: category}
  checksum: "b497a4b33add834f5c6e"
swi28: {<<: *swi06, title: SWI28, subset: swi28, checksum: "4a5271fccb78790012a5"}
swi13: {<<: *swi06, title: SWI13, subset: swi13, checksum: "c758e32ca5cee79fc0ba"}
swi10: {<<: *swi06, title: SWI10, subset: swi10, checksum: "709e7475e3055720007b"}
