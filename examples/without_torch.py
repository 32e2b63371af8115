"""Label sentences with an export, on a machine that has no torch.

capsrel export --precision int8 -o exported      # where the model was trained

pip install numpy nltk onnxruntime && pip install --no-deps .
python examples/without_torch.py exported "The <e1>fire</e1> began with a <e2>spark</e2>."
"""

import sys

import capsrel

folder, *sentences = sys.argv[1:]
for prediction in capsrel.load(folder).predict(sentences):
    print(prediction.label, f"{prediction.confidence:.2f}", prediction.text)
