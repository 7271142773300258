# The paired comparison of bf16 with fp32. precision.py runs this study once in each.
protocol: paper
datasets: [wine, sms_spam, credit]
label_frequencies: [0.1, 0.9]
seeds: 5
