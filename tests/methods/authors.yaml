# What other people's training code gives on the batch of test_authors.py, by epoch: the factor on the learning rate, the
# loss, and its gradient by the weights and the bias of each network that trains. A source is on GitHub, at that commit.
- method: naive
  source: acmi-lab/PU_learning 5e5e350
  steps:
    0: {pace: 1, loss: 0.681835, gradient: [0.0687937, 0.18502, 0.0204186]}
- method: oracle
  source: acmi-lab/PU_learning 5e5e350
  steps:
    0: {pace: 1, loss: 0.681835, gradient: [0.0687937, 0.18502, 0.0204186]}
- method: upu
  source: kiryor/nnPUlearning 3d9769e
  steps:
    0: {pace: 1, loss: 0.299713, gradient: [-0.0815524, 0.0392467, -0.00599587]}
# At this prior the negatives' risk is below 0.
- method: upu
  source: kiryor/nnPUlearning 3d9769e
  prior: 0.9
  steps:
    0: {pace: 1, loss: 0.185497, gradient: [-0.12375, 0.0450097, -0.159793]}
- method: nnpu
  source: kiryor/nnPUlearning 3d9769e
  steps:
    0: {pace: 1, loss: 0.299713, gradient: [-0.0815524, 0.0392467, -0.00599587]}
- method: nnpu
  source: kiryor/nnPUlearning 3d9769e
  prior: 0.9
  steps:
    0: {pace: 1, loss: 0.150287, gradient: [0.0815524, -0.0392467, 0.00599587]}
- method: abspu
  source: ZaydH/arbitrary_pu b771bba
  steps:
    0: {pace: 1, loss: 0.299714, gradient: [-0.0815524, 0.0392467, -0.00599586]}
- method: abspu
  source: ZaydH/arbitrary_pu b771bba
  prior: 0.9
  steps:
    0: {pace: 1, loss: 0.48607, gradient: [0.0393547, -0.0334837, -0.147801]}
- method: imbalanced_nnpu
  source: guangxinsuuu/Positive-and-Unlabeled-Learning-from-Imbalanced-Data 82e1938
  steps:
    0: {pace: 1, loss: 0.306384, gradient: [-0.0784009, 0.0362609, -0.0209859]}
- method: imbalanced_nnpu
  source: guangxinsuuu/Positive-and-Unlabeled-Learning-from-Imbalanced-Data 82e1938
  prior: 0.9
  steps:
    0: {pace: 1, loss: 0.751432, gradient: [0.407762, -0.196234, 0.0299794]}
- method: nnpusb
  source: MasaKat0/PUlearning 3401b77
  steps:
    0: {pace: 1, loss: 0.446252, gradient: [-0.0915613, 0.246745, -0.03607]}
- method: nnpusb
  source: MasaKat0/PUlearning 3401b77
  prior: 0.9
  steps:
    0: {pace: 1, loss: 0.411305, gradient: [0.317691, -0.131704, 0.150287]}
- method: vpu
  source: HC-Feynman/vpu 603bcc1
  epochs: 50
  steps:
    0: {pace: 1, loss: -0.272092, gradient: [-0.0468177, 0.165924, -0.0302114]}
    25: {pace: 0.5, loss: -0.272092, gradient: [-0.0468177, 0.165924, -0.0302114]}
    45: {pace: 0.25, loss: -0.272092, gradient: [-0.0468177, 0.165924, -0.0302114]}
- method: distpu
  source: Ray-rui/Dist-PU-Positive-Unlabeled-Learning-from-a-Label-Distribution-Perspective cb74be1
  epochs: 8
  steps:
    0: {pace: 1, loss: 0.414091, gradient: [-0.00347142, -0.0310042, -0.335025]}
    3: {pace: 0.146447, loss: 0.414091, gradient: [-0.00347142, -0.0310042, -0.335025]}
    4: {pace: 0.1, loss: 3.77737, gradient: [0.364503, 0.0267996, -1.23577]}
    7: {pace: 0.0743934, loss: 3.7785, gradient: [0.364117, 0.0265485, -1.23566]}
- method: pulda
  source: jiangyangby/PULDA 7b3dcad
  epochs: 8
  labeled: 4
  steps:
    0: {pace: 0.1, loss: 2.0565, gradient: [-0.115605, -0.0382534, -0.180124]}
    3: {pace: 0.0146447, loss: 5.7763, gradient: [-0.115605, -0.0382534, -0.180124]}
    4: {pace: 1, loss: 4.22108, gradient: [-0.0630125, -0.0310543, -0.269619]}
    7: {pace: 0.743934, loss: 7.94088, gradient: [-0.0630125, -0.0310543, -0.269619]}
# With their recursion for the whole distribution. The one for a single count gives the chance of at most that count.
- method: count_loss
  source: UCLA-StarAI/CountLoss 4a5fe0a
  steps:
    0: {pace: 1, loss: 2.07889, gradient: [0.0165462, -0.176336, -0.922353]}
# With one index of their backward recursion put right. pulab's loss has this gradient, and another value.
- method: glws
  source: Hhhhhhao/General-Framework-Weak-Supervision f577553
  epochs: 4
  steps:
    0: {pace: 1, gradient: [0.0294347, 0.0681621, -0.403607]}
    3: {pace: 0.146447, gradient: [0.0294347, 0.0681621, -0.403607]}
- method: cvir
  source: acmi-lab/PU_learning 5e5e350
  prior: 0.5
  steps:
    0: {pace: 1, loss: 0.389208, gradient: [-0.0466802, 0.00657997, -0.107243]}
# The warm-up. Later steps are those of CVIR.
- method: tedn
  source: acmi-lab/PU_learning 5e5e350
  steps:
    0: {pace: 1, loss: 0.681835, gradient: [0.0687937, 0.18502, 0.0204186]}
- method: robust_pu
  source: woriazzc/Robust-PU 34d950f
  epochs: 20
  labeled: 12
  steps:
    0: {pace: 1, loss: 0.268674, gradient: [-0.0906996, 0.0359946, -0.0000866172]}
    11: {pace: 1, loss: 0.00670946, gradient: [-0.00874101, -0.00275317, 0.000846975]}
    12: {pace: 1, loss: 0.0360636, gradient: [-0.0283841, -0.00790988, 0.00853137]}
    15: {pace: 1, loss: 0.227727, gradient: [-0.0412365, 0.0313211, 0.047778]}
- method: p3mix_c
  source: wu-dd/PUBench 80c8f72
  epochs: 50
  params: {pool: 3}
  steps:
    0: {pace: 1, loss: 1.71406, gradient: [0.29244, 0.198057, 0.0515306]}
    25: {pace: 0.5, loss: 1.41239, gradient: [0.152791, 0.0236995, -0.148792]}
    45: {pace: 0.25, loss: 1.41239, gradient: [0.152791, 0.0236995, -0.148792]}
- method: p3mix_e
  source: wu-dd/PUBench 80c8f72
  epochs: 50
  params: {pool: 3}
  steps:
    0: {pace: 1, loss: -3.14854, gradient: [-0.525917, -0.256554, -0.0553633]}
    25: {pace: 0.5, loss: -3.18915, gradient: [-0.554031, -0.261567, -0.237147]}
    45: {pace: 0.25, loss: -3.18915, gradient: [-0.554031, -0.261567, -0.237147]}
# Their sums are divided by the 18 rows of each group, and the classifier's gradient by λ.
- method: pan
  source: morning-dews/PAN 5be7036
  steps:
    0: {pace: 1, gradient: [0.142725, -0.45528, -0.179218, -0.343723, -0.0808548, -0.378205]}
# Untrimmed, since that code trims labeled rows too. It adds 1e-5 inside its logarithms.
- method: lbe
  source: XiXiphus/PU-Bench ebeaae8
  epochs: 2
  labeled: 12
  params: {kept_share: 1}
  tolerance: 1.0e-3
  steps:
    0: {pace: 1, loss: 0.696294, gradient: [0.0282439, 0.0702588, -0.00354268, -0.130163, 0.0657575, 0.0194204]}
    1: {pace: 1, loss: 0.946079, gradient: [0.00755084, 0.0960191, -0.0375738, -0.041189, 0.0839493, -0.0800554]}
- method: holistic_pu
  source: wxr99/HolisticPU 4d4ce7d
  epochs: 40
  steps:
    0: {pace: 1, loss: 1.43972, gradient: [0.191605, 0.322547, 0.0615644]}
    14: {pace: 0.718126, loss: 1.43972, gradient: [0.191605, 0.322547, 0.0615644]}
    15: {pace: 1, loss: 1.49252, gradient: [0.196111, 0.214782, 0.113607]}
    39: {pace: 0.24869, loss: 1.85655, gradient: [0.538169, -0.0833312, -0.800492]}
