"""Opening, running, writing and exporting a model of AllenNLP's or Hugging Face's."""
