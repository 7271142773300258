# With `sources: pinned`, these take the place of the catalog's sources. Each is a file at a commit, and gives the data
# that the records were made on: its checksum is held against whatever is read, also from `data_dir`.

california:
  files: {train.csv: "https://raw.githubusercontent.com/Jakob212/ml_praktikum/63e0f85f09f380693d96e21ba85e8d30f6aa9910/dataset/clf_num/california.csv"}
  checksum: "69b980d694aee3301c77"

credit:
  files: {train.csv: "https://raw.githubusercontent.com/Jakob212/ml_praktikum/63e0f85f09f380693d96e21ba85e8d30f6aa9910/dataset/clf_num/credit.csv"}
  checksum: "03deb39c2a381176c754"

electricity:
  files: {train.csv: "https://raw.githubusercontent.com/Jakob212/ml_praktikum/63e0f85f09f380693d96e21ba85e8d30f6aa9910/dataset/clf_num/electricity.csv"}
  checksum: "9060ed26672f0e5ea23c"

adult:  # UCI's training file
  files: {adult.data: "https://raw.githubusercontent.com/xinbian/freqPattMin/fe257c80bf84a9020d5ca29941145eebed87a3ce/freqpattmin/adult.data"}
  adapter: adult
  checksum: "61d6182abfedadb2cf21"

bank:
  files: {train.csv: "https://raw.githubusercontent.com/YManjunath/Bank-Term-Deposit/06d74c428a12a01dffbea1f47256ce9488c13663/bank-full.csv"}
  rename: {term deposit: label}
  checksum: "b08ad6be989deca44177"

spambase:
  files: {train.csv: "https://raw.githubusercontent.com/gustavowr/machine_learning/5d2d1c0a304d50b1e9dda8e7fff18677f39cf422/data/spambase.data"}
  rename: {spam: label}
  checksum: "94c4835f17df719c2606"

letter:
  files: {train.csv: "https://raw.githubusercontent.com/davidgasquez/letter-recognition/fe3c4830d0003e53340bbf40a57c3573e021df64/letter-recognition.data"}
  rename: {Letter: label}
  checksum: "a88877b2ee83d6aceeca"

waveform:
  files: {train.csv: "https://raw.githubusercontent.com/TimoM99/PUBiasCalibration/ae378c1f764995aa1efb1c377cbabdcca76c37ff/data/datasets/Waveform-5000.csv"}
  rename: {Class: label}
  ignore: BinClass
  checksum: "9d79df2d6b5d029d9015"

mushroom:
  files: {train.csv: "https://raw.githubusercontent.com/Zanderax/ID3/abd54a75f990b84eb47a99d329a0b6d5f585c01b/agaricus-lepiota.data"}
  rename: {edibility: label}
  checksum: "27ad5a82b96be72b4b70"

sms_spam:
  files: {sms.tsv: "https://raw.githubusercontent.com/justmarkham/DAT8/ff04af83e8ac1409cd86f3cb3524e4141644c5a1/data/sms.tsv"}
  adapter: sms_spam
  checksum: "b224da087597875f76a3"

hate_speech:
  archive: https://github.com/Vicomtech/hate-speech-dataset/archive/b802137e8314c38a8d4faa965f9908d6c8e7a84d.zip
  adapter: hate_speech18
  checksum: "f6c4b5dd35d4a4a36b5d"

mnist:
  archive: https://github.com/rasbt/mnist-pngs/archive/d26bd33bf1e454dd15bd4fe8b8ba64c76308f91c.zip
  adapter: mnist_pngs
  checksum: "3c0dcb84223eceeb753d"
